#include "fs/daemon/supervisor.h"

#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <syslog.h>

#define CUE SIGUSR1
#define CLEAN_UPS 50
#define PAUSE_BETWEEN_CLEAN_UPS_US 100000

/*
 * The death of the daemon's main thread is the cue, not that of the whole process: another of its
 * threads may be stuck behind a request, until the connection is ended here.
 */
static void serve_until_death(pid_t daemon, int cue, int socket)
{
	struct pollfd waits[] = {{cue, POLLIN, 0}, {socket, POLLIN, 0}};
	struct signalfd_siginfo from = {0};
	owned_fd held = -1;

	prctl(PR_SET_PDEATHSIG, CUE);
	while (getppid() == daemon && (pid_t)from.ssi_pid != daemon) {
		poll(waits, G_N_ELEMENTS(waits), -1);
		if (waits[1].revents && !engine_serve_call(socket, &held))
			waits[1].fd = -1;
		if (waits[0].revents && read(cue, &from, sizeof(from)) < 0)
			from.ssi_pid = 0;
	}
}

/* What is sent to the daemon's terminal or group is not meant for this process. */
static void stand_apart(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, SUPERVISOR_COMM);
}

static void clean_up(const struct mountpoint *mountpoint, struct engine *engine, int daemon_handle)
{
	mountpoint_unmount(mountpoint);
	close(fuse_session_fd(mountpoint->session));
	poll(&(struct pollfd){.fd = daemon_handle, .events = POLLIN}, 1, -1);
	for (int i = 0; i < CLEAN_UPS && !engine_clean_up(engine); i++)
		g_usleep(PAUSE_BETWEEN_CLEAN_UPS_US);
	syslog(LOG_ERR, "the daemon of %s died; its mount and its probes have been removed",
	       mountpoint->path);
}

static int open_cue(void)
{
	sigset_t cue;

	sigemptyset(&cue);
	sigaddset(&cue, CUE);
	return signalfd(-1, &cue, SFD_CLOEXEC);
}

pid_t supervisor_start(const struct mountpoint *mountpoint, struct engine *engine, GError **error)
{
	pid_t daemon = getpid();
	int ends[2] = {-1, -1};
	owned_fd handle = (int)syscall(SYS_pidfd_open, daemon, 0);
	owned_fd cue = handle < 0 ? -1 : open_cue();
	bool is_ready =
		cue >= 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
	owned_fd theirs = ends[1];
	pid_t supervisor = is_ready ? fork() : -1;

	if (supervisor == 0) {
		stand_apart();
		close(ends[0]);
		serve_until_death(daemon, cue, theirs);
		close(theirs); /* a request that was never read may hold an event */
		clean_up(mountpoint, engine, handle);
		_exit(0);
	}
	if (supervisor < 0)
		refuse_from_kernel(error, errno, "start the supervisor");
	engine_set_supervisor(engine, supervisor, ends[0]);
	return supervisor;
}

void supervisor_dismiss(pid_t supervisor)
{
	kill(supervisor, SIGKILL);
	waitpid(supervisor, NULL, 0);
}
