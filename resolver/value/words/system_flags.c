/*
 * These come from the kernel's headers, since the C library's
 * differ: on a 64-bit machine its O_LARGEFILE is 0, yet the kernel sets that bit in every file.
 */
#include "resolver/value/words/system_flags.h"

#include "resolver/value/words/signal_names.h"

#include <asm/fcntl.h>
#include <linux/mman.h>
#include <linux/sched.h>

#define FLAG(flag) .name = #flag, .value = (flag)
#define UNDER(bits, flag) .name = #flag, .value = (flag), .mask = (bits)

/* One of several bits, of which some are other flags. */
#define WHOLE(flag) .name = #flag, .value = (flag), .mask = (flag)

#define HUGE_SIZE ((uint64_t)MAP_HUGE_MASK << MAP_HUGE_SHIFT)

/* The top bit of CSIGNAL is CLONE_NEWTIME, and no signal needs it. */
#define EXIT_SIGNAL (CSIGNAL & ~CLONE_NEWTIME)

/* Of two names for the same bits, the first is shown. */
static const struct enumerator open_flags[] = {
	{UNDER(O_ACCMODE, O_RDONLY)},
	{UNDER(O_ACCMODE, O_WRONLY)},
	{UNDER(O_ACCMODE, O_RDWR)},
	{FLAG(O_ACCMODE)},
	{FLAG(O_CREAT)},
	{FLAG(O_EXCL)},
	{FLAG(O_NOCTTY)},
	{FLAG(O_TRUNC)},
	{FLAG(O_APPEND)},
	{FLAG(O_NONBLOCK)},
	{FLAG(O_NDELAY)},
	{WHOLE(O_SYNC)},
	{FLAG(O_DSYNC)},
	{.name = "O_ASYNC", .value = FASYNC},
	{FLAG(O_DIRECT)},
	{FLAG(O_LARGEFILE)},
	{WHOLE(O_TMPFILE)},
	{FLAG(O_DIRECTORY)},
	{FLAG(O_NOFOLLOW)},
	{FLAG(O_NOATIME)},
	{FLAG(O_CLOEXEC)},
	{FLAG(O_PATH)},
	{0},
};

static const struct enumerator protections[] = {
	{FLAG(PROT_NONE)},
	{FLAG(PROT_READ)},
	{FLAG(PROT_WRITE)},
	{FLAG(PROT_EXEC)},
	{FLAG(PROT_SEM)},
	{FLAG(PROT_GROWSDOWN)},
	{FLAG(PROT_GROWSUP)},
#ifdef PROT_BTI
	{FLAG(PROT_BTI)},
#endif
#ifdef PROT_MTE
	{FLAG(PROT_MTE)},
#endif
#ifdef PROT_SAO
	{FLAG(PROT_SAO)},
#endif
	{0},
};

static const struct enumerator map_flags[] = {
	{UNDER(MAP_TYPE, MAP_SHARED)},
	{UNDER(MAP_TYPE, MAP_PRIVATE)},
	{UNDER(MAP_TYPE, MAP_SHARED_VALIDATE)},
#ifdef MAP_DROPPABLE
	{UNDER(MAP_TYPE, MAP_DROPPABLE)},
#endif
#ifdef MAP_32BIT
	{FLAG(MAP_32BIT)},
#endif
#ifdef MAP_ABOVE4G
	{FLAG(MAP_ABOVE4G)},
#endif
	{FLAG(MAP_TYPE)},
	{FLAG(MAP_FIXED)},
	{FLAG(MAP_ANONYMOUS)},
	{.name = "MAP_ANON", .value = MAP_ANONYMOUS},
	{FLAG(MAP_GROWSDOWN)},
	{FLAG(MAP_DENYWRITE)},
	{FLAG(MAP_EXECUTABLE)},
	{FLAG(MAP_LOCKED)},
	{FLAG(MAP_NORESERVE)},
	{FLAG(MAP_POPULATE)},
	{FLAG(MAP_NONBLOCK)},
	{FLAG(MAP_STACK)},
	{FLAG(MAP_HUGETLB)},
	{FLAG(MAP_SYNC)},
	{FLAG(MAP_FIXED_NOREPLACE)},
	{UNDER(HUGE_SIZE, MAP_HUGE_64KB)},
	{UNDER(HUGE_SIZE, MAP_HUGE_2MB)},
	{UNDER(HUGE_SIZE, MAP_HUGE_16MB)},
	{UNDER(HUGE_SIZE, MAP_HUGE_32MB)},
	{UNDER(HUGE_SIZE, MAP_HUGE_512MB)},
	{UNDER(HUGE_SIZE, MAP_HUGE_1GB)},
	{0},
};

static const struct enumerator clone_flags[] = {
	{FLAG(CLONE_NEWTIME)},
	{FLAG(CLONE_VM)},
	{FLAG(CLONE_FS)},
	{FLAG(CLONE_FILES)},
	{FLAG(CLONE_SIGHAND)},
	{FLAG(CLONE_PIDFD)},
	{FLAG(CLONE_PTRACE)},
	{FLAG(CLONE_VFORK)},
	{FLAG(CLONE_PARENT)},
	{FLAG(CLONE_THREAD)},
	{FLAG(CLONE_NEWNS)},
	{FLAG(CLONE_SYSVSEM)},
	{FLAG(CLONE_SETTLS)},
	{FLAG(CLONE_PARENT_SETTID)},
	{FLAG(CLONE_CHILD_CLEARTID)},
	{FLAG(CLONE_DETACHED)},
	{FLAG(CLONE_UNTRACED)},
	{FLAG(CLONE_CHILD_SETTID)},
	{FLAG(CLONE_NEWCGROUP)},
	{FLAG(CLONE_NEWUTS)},
	{FLAG(CLONE_NEWIPC)},
	{FLAG(CLONE_NEWUSER)},
	{FLAG(CLONE_NEWPID)},
	{FLAG(CLONE_NEWNET)},
	{FLAG(CLONE_IO)},
	{FLAG(CLONE_CLEAR_SIGHAND)},
	{FLAG(CLONE_INTO_CGROUP)},
	{0},
};

static int by_lowest_bit(const void *one, const void *other)
{
	const struct enumerator *first = one, *second = other;
	uint64_t left = first->mask ?: (uint64_t)first->value;
	uint64_t right = second->mask ?: (uint64_t)second->value;

	return __builtin_ffsll((long long)left) - __builtin_ffsll((long long)right)
		       ?: __builtin_popcountll(right) - __builtin_popcountll(left);
}

/* GLib's sort is stable. */
void flags_sort(GArray *flags)
{
	g_array_sort(flags, by_lowest_bit);
}

static GArray *copy_sorted(const struct enumerator *table)
{
	GArray *flags = enumerators_new();

	for (; table->name; table++)
		enumerators_add(flags, table->name, table->value, table->mask);
	flags_sort(flags);
	return flags;
}

static GArray *with_exit_signals(GArray *flags)
{
	g_autoptr(GArray) signals = signal_names();

	for (unsigned i = 0; i < signals->len; i++) {
		const struct enumerator *signal = &g_array_index(signals, struct enumerator, i);

		enumerators_add(flags, signal->name, signal->value, EXIT_SIGNAL);
	}
	return flags;
}

GArray *system_flags(const char *prefix)
{
	if (g_ascii_strcasecmp(prefix, "O_") == 0)
		return copy_sorted(open_flags);
	if (g_ascii_strcasecmp(prefix, "PROT_") == 0)
		return copy_sorted(protections);
	if (g_ascii_strcasecmp(prefix, "MAP_") == 0)
		return copy_sorted(map_flags);
	if (g_ascii_strcasecmp(prefix, "CLONE_") == 0)
		return with_exit_signals(copy_sorted(clone_flags));
	return NULL;
}
