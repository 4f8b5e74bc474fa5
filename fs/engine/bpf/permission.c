#include "fs/engine/bpf/permission.h"

#include "fs/system/kernel_error.h"

#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A trial could not tell: it would fail for want of the very memory. */
static bool charges_memlock(void)
{
	struct utsname system;
	char *rest;

	uname(&system);

	unsigned long major = strtoul(system.release, &rest, 10);
	return major < 5 || (major == 5 && strtoul(rest + 1, NULL, 10) < 11);
}

void memlock_raise(void)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

	if (!charges_memlock() || setrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		return;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
}

char *memlock_obstacle(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!charges_memlock() || limit.rlim_cur == RLIM_INFINITY)
		return NULL;
	return g_strdup_printf(
		"before Linux 5.11, all of root's BPF maps and programs must fit the "
		"limit on locked memory, %llu KiB; raise that (ulimit -l), or give "
		"probefs CAP_SYS_RESOURCE",
		(unsigned long long)limit.rlim_cur >> 10);
}

/* A command that does not exist gets EINVAL, if it gets as far as the kernel. */
static bool is_filtered(void)
{
	return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER && syscall(SYS_bpf, -1, NULL, 0) < 0 &&
	       errno != EINVAL;
}

bool refuse_from_bpf(GError **error, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *action = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (is_filtered())
		return refuse(
			error, EPERM,
			"cannot %s: a seccomp filter denies the bpf system call; allow it for "
			"the service or the container",
			action);

	g_autofree char *obstacle = code == EPERM ? memlock_obstacle() : NULL;
	if (obstacle)
		return refuse(error, EPERM, "cannot %s: %s", action, obstacle);
	return refuse_from_kernel(error, code, "%s", action);
}
