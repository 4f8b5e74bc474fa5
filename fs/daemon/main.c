/* Mounts, serves until the mount or the daemon is told to end, and leaves the kernel as it was. */
#include "fs/daemon/check.h"
#include "fs/daemon/server.h"
#include "fs/daemon/supervisor.h"
#include "fs/engine/engine.h"
#include "fs/parser/child.h"
#include "fs/system/mounts.h"
#include "fs/system/namespaces.h"
#include "fs/tree/root.h"
#include "fs/version.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <syslog.h>

#define EXIT_USAGE 2

static void log_from_fuse(enum fuse_log_level level, const char *format, va_list arguments)
{
	vsyslog((int)level, format, arguments);
}

static void log_from_glib(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
			  const char *message, G_GNUC_UNUSED gpointer unused)
{
	syslog(LOG_WARNING, "%s", message);
}

static void log_to_syslog(void)
{
	fuse_set_log_func(log_from_fuse);
	g_log_set_default_handler(log_from_glib, NULL);
}

/*
 * Blocks, for this thread and all later ones, every signal that the daemon reads or must not get.
 */
static sigset_t block_signals(void)
{
	sigset_t endings, blocked;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	blocked = endings;
	sigaddset(&blocked, SIGIO);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return endings;
}

/* A probe holds two descriptors for each CPU, and a scoped one more for each thread. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void wait_for_the_end(const struct mountpoint *mountpoint, struct pollfd waits[2])
{
	while (mountpoint_is_mounted(mountpoint) && (poll(waits, 2, -1) < 0 || !waits[0].revents))
		continue;
}

/* While requests are still served, so that readers get their last events. */
static void remove_probes(struct tree *tree)
{
	probe_set_close(tree->probes);
	parser_pool_close(tree->parsers);
	tree_remove_probes(tree);
	probe_set_remove_all(tree->probes);
}

static bool serve(struct tree *tree, struct engine *engine, struct probe_threads *threads,
		  const struct mountpoint *mountpoint, const sigset_t *endings, GError **error)
{
	owned_fd signals = signalfd(-1, endings, SFD_CLOEXEC);
	owned_fd table = open(MOUNTS_PATH, O_RDONLY | O_CLOEXEC);

	if (signals < 0 || table < 0)
		return refuse_from_kernel(error, errno, "wait for the end of the mount");

	struct server *server = parser_pool_start(tree->parsers, error)
					? server_start(tree, engine, threads, error)
					: NULL;
	if (!server)
		return false;
	wait_for_the_end(mountpoint, (struct pollfd[]){{signals, POLLIN, 0}, {table, POLLPRI, 0}});
	remove_probes(tree);
	mountpoint_unmount(mountpoint);
	server_stop(server);
	return true;
}

static bool mount_and_serve(const struct options *options, struct engine *engine,
			    struct parser_pool *parsers, pid_t *supervisor, GError **error)
{
	sigset_t endings = block_signals();
	owned(probe_set) probes =
		probe_set_new(engine, parser_pool_resolver(parsers), &options->limits, error);
	owned(probe_threads) threads = probes ? probe_threads_new(probes, error) : NULL;

	if (!threads)
		return false;

	struct tree *tree = tree_new(probes, parsers, options->explains);
	owned(mountpoint) mountpoint = mountpoint_mount(options->mountpoint, tree, error);
	bool served = false;

	/* Requests queue up from here on, so the mount answers when the caller goes on. */
	if (mountpoint && fuse_daemonize(options->in_foreground) < 0)
		refuse_from_kernel(error, errno, "go into the background");
	else if (mountpoint)
		*supervisor = supervisor_start(mountpoint, engine, error);
	if (*supervisor > 0) {
		if (!options->in_foreground) {
			log_to_syslog();
			syslog(LOG_INFO, "mounted on %s", mountpoint->path);
		}
		served = serve(tree, engine, threads, mountpoint, &endings, error);
		if (!options->in_foreground && served)
			syslog(LOG_INFO, "unmounted from %s", mountpoint->path);
		else if (!options->in_foreground)
			syslog(LOG_ERR, "%s", (*error)->message);
	}
	tree_free(tree);
	return served;
}

static bool run(const struct options *options, GError **error)
{
	if (!mountpoint_check_rights(error) || !mountpoint_check_fuse(error) ||
	    !namespace_check_proc(error))
		return false;

	owned(engine) engine = engine_open(options->limits.buffer, options->limits.memory, error);
	if (!engine)
		return false;
	openlog("probefs", LOG_PID, LOG_DAEMON);
	raise_file_limit();
	engine_clean_up(engine);

	struct resolver_options wanted = options_for_resolver(options, engine);
	owned(parser_pool) parsers = parser_pool_new(&wanted, &options->limits.parse, error);
	if (!parsers)
		return false;

	pid_t supervisor = -1;
	bool served = mount_and_serve(options, engine, parsers, &supervisor, error);
	engine_clean_up(engine);
	if (supervisor > 0)
		supervisor_dismiss(supervisor);
	return served;
}

static int act(const struct options *options, GError **error)
{
	switch (options->action) {
	case ACTION_HELP:
		return fputs(options_help, stdout) < 0;
	case ACTION_VERSION:
		return puts("probefs " PROBEFS_VERSION) < 0;
	case ACTION_CHECK:
		return !check_machine(options);
	default:
		return !run(options, error);
	}
}

int main(int count, char **arguments)
{
	if (count == 1 && strcmp(*arguments, PARSER_COMM) == 0)
		return parser_main(engine_limits());

	g_autoptr(GError) error = NULL;
	struct options options;
	int status = options_parse(&options, count, arguments, &error) ? act(&options, &error)
								       : EXIT_USAGE;

	if (!error && fflush(stdout) != 0) {
		refuse(&error, errno, "cannot write: %s", g_strerror(errno));
		status = EXIT_FAILURE;
	}
	if (error)
		fprintf(stderr, "probefs: %s\n", error->message);
	options_clear(&options);
	return status;
}
