/*
 * A parser stays uid 0, so that it reads what the daemon does: root's FUSE mounts admit nobody
 * else. Even without capabilities that user owns the system's files and tracefs and may signal the
 * daemon, so it is a seccomp filter that leaves it only reading.
 */
#include "fs/parser/rights.h"

#include "arch/machines.h"
#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* A sanitizer writes its reports to files, and looks for leaks with ptrace. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

/* It has nothing open for writing but its socket and /dev/null. */
static const int harmless_calls[] = {
	SYS_read,
	SYS_readv,
	SYS_pread64,
	SYS_preadv,
	SYS_lseek,
	SYS_close,
	SYS_dup,
	SYS_getdents64,
	SYS_fstat,
	SYS_newfstatat,
	SYS_statx,
	SYS_statfs,
	SYS_fstatfs,
	SYS_faccessat,
	SYS_readlinkat,
	SYS_getcwd,
	SYS_recvmsg,
	SYS_write,
	SYS_writev,
	SYS_brk,
	SYS_mmap,
	SYS_munmap,
	SYS_mremap,
	SYS_mprotect,
	SYS_madvise,
	SYS_rt_sigaction,
	SYS_rt_sigprocmask,
	SYS_rt_sigreturn,
	SYS_restart_syscall,
	SYS_futex,
	SYS_sched_yield,
	SYS_clock_gettime,
	SYS_clock_nanosleep,
	SYS_gettimeofday,
	SYS_getpid,
	SYS_gettid,
	SYS_geteuid,
	SYS_getrandom,
	SYS_uname,
	SYS_sysinfo,
	SYS_exit,
	SYS_exit_group,
#ifdef SYS_open /* newer architectures have only the forms that take a folder */
	SYS_stat,
	SYS_lstat,
	SYS_access,
	SYS_readlink,
#endif
#ifdef SYS__llseek /* which glibc then takes for lseek */
	SYS__llseek,
#endif
};

static void add_step(GArray *filter, uint16_t code, uint32_t operand, uint8_t skipped_if_false)
{
	struct sock_filter step = {.code = code, .jf = skipped_if_false, .k = operand};

	g_array_append_val(filter, step);
}

static void load(GArray *filter, size_t offset)
{
	add_step(filter, BPF_LD | BPF_W | BPF_ABS, offset, 0);
}

static void skip_unless(GArray *filter, uint32_t value, uint8_t steps)
{
	add_step(filter, BPF_JMP | BPF_JEQ | BPF_K, value, steps);
}

static void decide(GArray *filter, uint32_t verdict)
{
	add_step(filter, BPF_RET | BPF_K, verdict, 0);
}

static void allow(GArray *filter, int call)
{
	skip_unless(filter, call, 1);
	decide(filter, SECCOMP_RET_ALLOW);
}

/* The argument must be an int, which on a little-endian machine is the first half of its word. */
static void allow_if(GArray *filter, int call, unsigned argument, uint32_t mask, uint32_t value)
{
	skip_unless(filter, call, 5);
	load(filter, offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
	add_step(filter, BPF_ALU | BPF_AND | BPF_K, mask, 0);
	skip_unless(filter, value, 1);
	decide(filter, SECCOMP_RET_ALLOW);
	load(filter, offsetof(struct seccomp_data, nr));
}

static void allow_reading(GArray *filter)
{
	/* Others take leases and locks, or have signals sent. */
	static const int commands[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL};

	for (size_t i = 0; i < G_N_ELEMENTS(harmless_calls); i++)
		allow(filter, harmless_calls[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		allow_if(filter, SYS_fcntl, 1, UINT32_MAX, commands[i]);
	allow_if(filter, SYS_openat, 2, WRITING_FLAGS, O_RDONLY);
#ifdef SYS_open
	allow_if(filter, SYS_open, 1, WRITING_FLAGS, O_RDONLY);
#endif
	allow_if(filter, SYS_tgkill, 0, UINT32_MAX, getpid()); /* abort() */

	/* Or on some kernels a return probe in the C library would kill the parsers. */
	if (arch_running()->uretprobe_syscall)
		allow(filter, arch_running()->uretprobe_syscall);
}

/* ENOSYS has a library fall back from a call that is newer than the list to one that is on it. */
static bool filter_calls(void)
{
	g_autoptr(GArray) filter = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));

	load(filter, offsetof(struct seccomp_data, arch));
	add_step(filter, BPF_ALU | BPF_XOR | BPF_K,
		 arch_running()->elf_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE, 0);
	add_step(filter, BPF_JMP | BPF_JGT | BPF_K, 0, 1);
	decide(filter, SECCOMP_RET_KILL_PROCESS); /* another ABI's numbers mean other calls */
	load(filter, offsetof(struct seccomp_data, nr));
	allow_reading(filter);
	decide(filter, SECCOMP_RET_ERRNO | ENOSYS);

	/* Without the flag, kernels before 5.16 also slow it down against speculative stores. */
	struct sock_fprog program = {filter->len, (struct sock_filter *)filter->data};
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		       &program) == 0;
}

static uint64_t capability(int number)
{
	return UINT64_C(1) << number;
}

/* A container may grant only CAP_DAC_OVERRIDE, which under the filter can only read too. */
static uint64_t needed_capabilities(enum duty duty, uint64_t held)
{
	bool only_reads = duty != DUTY_DOWNLOAD && (held & capability(CAP_DAC_READ_SEARCH));

	return capability(only_reads ? CAP_DAC_READ_SEARCH : CAP_DAC_OVERRIDE) |
	       (duty == DUTY_KERNEL || duty == DUTY_STACKS ? capability(CAP_SYSLOG) : 0);
}

static bool drop_capabilities(enum duty duty)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (syscall(SYS_capget, &header, sets) < 0)
		return false;

	uint64_t held = sets[0].permitted | (uint64_t)sets[1].permitted << 32;
	uint64_t kept = held & needed_capabilities(duty, held);

	sets[0] = (struct __user_cap_data_struct){.effective = kept, .permitted = kept};
	sets[1] = (struct __user_cap_data_struct){.effective = kept >> 32, .permitted = kept >> 32};
	return syscall(SYS_capset, &header, sets) == 0;
}

/* Under -f they are somebody's terminal or log. */
static bool drop_output(void)
{
	owned_fd nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);

	return dup2(nothing, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0;
}

bool rights_can_be_dropped(GError **error)
{
	uint32_t verdict = SECCOMP_RET_KILL_PROCESS;

	return syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &verdict) == 0 ||
	       refuse(error, EOPNOTSUPP,
		      "cannot confine the parsers with seccomp: %s; this needs a kernel with "
		      "CONFIG_SECCOMP_FILTER",
		      g_strerror(errno));
}

bool rights_drop(enum duty duty)
{
	/* One that is not dumpable is closed to the other children, in /proc too. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    !drop_capabilities(duty))
		return false;
	return duty == DUTY_DOWNLOAD || IS_SANITIZED || (drop_output() && filter_calls());
}
