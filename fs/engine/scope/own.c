#include "fs/engine/scope/own.h"

#include "fs/engine/bpf/map.h"
#include "fs/engine/scope/interrupts.h"
#include "fs/system/kernel_error.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#define KERNEL_MINOR_BITS 20

/* It is hit by the thread that leaves the CPU, and is the only news of the one that gets it. */
#define TASK_SWITCH "sched/sched_switch"

enum {
	OWN_DAEMON,
	OWN_SUPERVISOR,
	OWN_PARSERS,
};

struct own {
	struct map *pids; /* in the daemon's pid namespace */
	unsigned count;
	struct stat namespace; /* zeroed if that is the host's */

	GMutex lock;
	struct interrupts *interrupts; /* set once, for the first probe on the kernel */
};

struct own *own_new(const struct engine *engine, unsigned parsers, GError **error)
{
	struct stat namespace = {0};

	if (engine->in_pid_namespace && stat("/proc/self/ns/pid", &namespace) < 0) {
		refuse_from_kernel(error, errno, "identify the pid namespace");
		return NULL;
	}

	unsigned count = OWN_PARSERS + parsers;
	struct map *map = map_new_shared("own", count * sizeof(pid_t), error);
	if (!map)
		return NULL;

	pid_t *pids = (pid_t *)map->memory;
	pids[OWN_DAEMON] = getpid();
	pids[OWN_SUPERVISOR] = engine->supervisor.pid;

	struct own *own = g_new(struct own, 1);
	*own = (struct own){.pids = map, .count = count, .namespace = namespace};
	g_mutex_init(&own->lock);
	return own;
}

void own_free(struct own *own)
{
	g_clear_pointer(&own->interrupts, interrupts_free);
	g_mutex_clear(&own->lock);
	map_free(own->pids);
	g_free(own);
}

pid_t *own_parser_pids(const struct own *own)
{
	return (pid_t *)own->pids->memory + OWN_PARSERS;
}

/* Only the daemon has several threads, and signal 0 only asks whether this is one. */
bool own_has_thread(const struct own *own, pid_t thread)
{
	const volatile pid_t *pids = (const pid_t *)own->pids->memory;

	if (thread <= 0)
		return false;
	for (unsigned i = 0; i < own->count; i++)
		if (pids[i] == thread)
			return true;
	return syscall(SYS_tgkill, pids[OWN_DAEMON], thread, 0) == 0;
}

/* No hit in a program is an interrupt, and every hit of a timer is. */
static bool looks_for_interrupts(enum plan_kind kind)
{
	return kind != PLAN_PROGRAM && kind != PLAN_TIMER;
}

bool own_prepare(struct own *own, enum plan_kind kind, GError **error)
{
	if (!looks_for_interrupts(kind))
		return true;

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&own->lock);
	if (!own->interrupts)
		own->interrupts = interrupts_new(error);
	return own->interrupts;
}

/* Into R0; 0 for a process of another namespace. That is cheaper than emit_local_pid. */
static void emit_pid(struct code *code, const struct stat *namespace)
{
	const int ids = -(int)sizeof(struct bpf_pidns_info);

	if (!namespace->st_ino) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_alu_constant(code, BPF_RSH, R0, 32);
		return;
	}
	emit_constant(code, R1,
		      major(namespace->st_dev) << KERNEL_MINOR_BITS | minor(namespace->st_dev));
	emit_constant(code, R2, namespace->st_ino);
	emit_address(code, R3, R10, ids);
	emit_constant(code, R4, sizeof(struct bpf_pidns_info));
	emit_call(code, BPF_FUNC_get_ns_current_pid_tgid);
	emit_load(code, sizeof(pid_t), R0, R10, ids + (int)offsetof(struct bpf_pidns_info, tgid));
}

void emit_if_own(struct code *code, const struct own *own, enum plan_kind kind, const char *event,
		 struct label target)
{
	if (kind == PLAN_TIMER || g_str_equal(event, TASK_SWITCH))
		return;

	struct label ours = code_label(code), foreign = code_label(code);
	code_comment(code, "leave out what probefs does itself");
	emit_pid(code, &own->namespace);
	emit_branch_constant(code, BPF_JEQ, R0, 0, foreign);
	emit_shared(code, R1, own->pids, 0);
	for (unsigned i = 0; i < own->count; i++) {
		bool is_last = i == own->count - 1;

		emit_load(code, sizeof(pid_t), R2, R1, (int)(i * sizeof(pid_t)));
		emit_branch(code, is_last ? BPF_JNE : BPF_JEQ, R2, R0, is_last ? foreign : ours);
	}
	code_place(code, ours);
	if (looks_for_interrupts(kind))
		emit_if_in_interrupt(code, own->interrupts, kind, foreign);
	emit_jump(code, target);
	code_place(code, foreign);
}

const struct interrupts *own_interrupts(const struct own *own)
{
	return own->interrupts;
}

const char *own_blind_spot(const struct own *own, enum plan_kind kind)
{
	if (!looks_for_interrupts(kind) || interrupts_are_known(own->interrupts))
		return NULL;
	return "this kernel's preempt_count was not found, so the interrupts that land on "
	       "probefs's own threads are left out; please report its version";
}
