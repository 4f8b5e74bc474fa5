#include "fs/supervisor.h"

#include "fs/probe/sweep.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <syslog.h>

#define SWEEPS 50
#define PAUSE_BETWEEN_SWEEPS_US 100000

/*
 * The death of the daemon's main thread is the cue, not that of the whole process: another of its
 * threads may be stuck behind a request, until the connection is ended here.
 */
static void wait_for_death(pid_t daemon)
{
	sigset_t cue;

	sigemptyset(&cue);
	sigaddset(&cue, SIGUSR1);
	prctl(PR_SET_PDEATHSIG, SIGUSR1);
	for (siginfo_t from = {0}; getppid() == daemon && from.si_pid != daemon;)
		sigwaitinfo(&cue, &from);
}

static G_NORETURN void supervise(const struct mountpoint *mountpoint, const struct tracefs *tracefs,
				 pid_t daemon, int daemon_handle)
{
	struct pollfd gone = {.fd = daemon_handle, .events = POLLIN};
	sigset_t all;

	/* What is sent to the daemon's terminal or group is not meant for this process. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "probefs-guard");
	wait_for_death(daemon);

	mountpoint_unmount(mountpoint);
	close(fuse_session_fd(mountpoint->session));
	poll(&gone, 1, -1);
	for (int i = 0; i < SWEEPS && !sweep_leftovers(tracefs); i++)
		g_usleep(PAUSE_BETWEEN_SWEEPS_US);
	syslog(LOG_ERR, "the daemon of %s died; its mount and its probes have been removed",
	       mountpoint->path);
	_exit(0);
}

pid_t supervisor_start(const struct mountpoint *mountpoint, const struct tracefs *tracefs,
		       GError **error)
{
	pid_t daemon = getpid();
	owned_fd handle = (int)syscall(SYS_pidfd_open, daemon, 0);
	pid_t supervisor = handle < 0 ? -1 : fork();

	if (supervisor == 0)
		supervise(mountpoint, tracefs, daemon, handle);
	if (supervisor < 0)
		refuse_from_kernel(error, errno, "start the supervisor");
	return supervisor;
}

void supervisor_dismiss(pid_t supervisor)
{
	kill(supervisor, SIGKILL);
	waitpid(supervisor, NULL, 0);
}
