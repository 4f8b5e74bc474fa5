/* musl has no sigabbrev_np(), and no C library names the real-time signals. */
#include "resolver/value/words/signal_names.h"

#include <signal.h>

#define NAMED(signal) .name = #signal, .value = (signal)

/* Of two names for one number, the first is shown. */
static const struct enumerator standard[] = {
	{NAMED(SIGHUP)},    {NAMED(SIGINT)},  {NAMED(SIGQUIT)},	 {NAMED(SIGILL)},  {NAMED(SIGTRAP)},
	{NAMED(SIGABRT)},   {NAMED(SIGBUS)},  {NAMED(SIGFPE)},	 {NAMED(SIGKILL)}, {NAMED(SIGUSR1)},
	{NAMED(SIGSEGV)},   {NAMED(SIGUSR2)}, {NAMED(SIGPIPE)},	 {NAMED(SIGALRM)}, {NAMED(SIGTERM)},
	{NAMED(SIGSTKFLT)}, {NAMED(SIGCHLD)}, {NAMED(SIGCONT)},	 {NAMED(SIGSTOP)}, {NAMED(SIGTSTP)},
	{NAMED(SIGTTIN)},   {NAMED(SIGTTOU)}, {NAMED(SIGURG)},	 {NAMED(SIGXCPU)}, {NAMED(SIGXFSZ)},
	{NAMED(SIGVTALRM)}, {NAMED(SIGPROF)}, {NAMED(SIGWINCH)}, {NAMED(SIGIO)},   {NAMED(SIGPWR)},
	{NAMED(SIGSYS)},    {NAMED(SIGIOT)},  {NAMED(SIGPOLL)},
};

static void add_counted(GArray *names, const char *base, int distance, int number)
{
	g_autofree char *name = g_strdup_printf("%s%+d", base, distance);

	enumerators_add(names, distance ? name : base, number, 0);
}

GArray *signal_names(void)
{
	GArray *names = enumerators_new();

	for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
		enumerators_add(names, standard[i].name, standard[i].value, 0);

	/* Each is shown as counted from the nearer end, and a filter may count from either. */
	for (int number = SIGRTMIN; number <= (SIGRTMIN + SIGRTMAX) / 2; number++)
		add_counted(names, "SIGRTMIN", number - SIGRTMIN, number);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		add_counted(names, "SIGRTMAX", number - SIGRTMAX, number);
	for (int number = (SIGRTMIN + SIGRTMAX) / 2 + 1; number <= SIGRTMAX; number++)
		add_counted(names, "SIGRTMIN", number - SIGRTMIN, number);
	return names;
}
