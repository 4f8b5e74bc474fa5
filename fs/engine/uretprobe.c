#include "fs/engine/uretprobe.h"

#include "arch/machines.h"

#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILTERED EDOM

static volatile sig_atomic_t is_filtered;

/* The kernel answers with SIGILL if the call does not come from its trampoline. */
static void hear_kernel(G_GNUC_UNUSED int signal)
{
	_exit(is_filtered);
}

/* The call is safe if it passes a filter, or does not exist. */
G_GNUC_NORETURN static void try_call(unsigned number)
{
	struct sock_filter unless_first_is_0[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | FILTERED),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {G_N_ELEMENTS(unless_first_is_0), unless_first_is_0};
	int mode = prctl(PR_GET_SECCOMP);

	if (mode < 0) /* no seccomp in this kernel */
		_exit(0);
	signal(SIGILL, hear_kernel);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
		_exit(1);
	syscall(number, 1);
	is_filtered = true;
	/* A container's own filter also answers ENOSYS to what it does not know. */
	_exit(mode != 0 || syscall(number, 0) == 0 || errno != ENOSYS);
}

bool uretprobes_kill_under_seccomp(void)
{
	unsigned number = arch_running()->uretprobe_syscall;
	int status;

	if (!number)
		return false;

	signal(SIGCHLD, SIG_DFL); /* were it ignored, the answer would be thrown away */

	pid_t child = fork();
	if (!child)
		try_call(number);
	return child < 0 || waitpid(child, &status, 0) < 0 || status != 0;
}
