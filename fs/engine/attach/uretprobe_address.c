#include "fs/engine/attach/uretprobe_address.h"

#include "arch/machines.h"
#include "fs/engine/bpf/frame.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/common/own_code.h"
#include "fs/system/kernel_error.h"

#include <sys/ioctl.h>

#define WORD 8
#define LARGEST_TASK 16384 /* struct task_struct, up to `utask` */
#define LAST_VADDR 56	   /* in struct uprobe_task, after the machine's own part */
#define BREAKPOINT 8	   /* in struct uprobe_dispatch_data */

struct offsets {
	uint32_t utask;
	uint32_t vaddr; /* 0 while they are unknown */
};

/* At each hit, the program tries `utask` with every `vaddr`. */
struct trial {
	uint64_t utask;
	struct offsets found;
};

static GMutex lock;
static struct offsets known; /* set once, under the lock */

/* R0 = the word at R0 + offset, or 0 if that cannot be read. */
static void emit_follow(struct code *code, unsigned offset)
{
	emit_address(code, R3, R0, (int)offset);
	emit_address(code, R1, R10, -WORD);
	emit_constant(code, R2, WORD);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_load(code, WORD, R0, R10, -WORD);
}

void emit_uretprobe_address(struct code *code, const struct engine *engine)
{
	code_comment(code, "the function's address");
	if (engine->features.has_uprobe_address) {
		emit_move(code, R1, CONTEXT);
		emit_call(code, BPF_FUNC_get_func_ip);
		return;
	}
	emit_call(code, BPF_FUNC_get_current_task);
	emit_follow(code, known.utask);
	emit_follow(code, known.vaddr);
	emit_follow(code, BREAKPOINT);
}

/* At an entry, the address to look for is in the program counter. */
static int load_trial(const struct map *trial, GError **error)
{
	const struct arch *arch = arch_running();
	owned(code) code = code_new();

	emit_load(code, WORD, R6, R1,
		  (int)arch_register_offset(arch, arch_any_register(arch, arch->program_counter)));
	emit_shared(code, R7, trial, 0);
	emit_load(code, WORD, R8, R7, offsetof(struct trial, utask));
	emit_call(code, BPF_FUNC_get_current_task);
	emit_alu(code, BPF_ADD, R0, R8);
	emit_follow(code, 0);
	emit_move(code, R9, R0);
	for (int vaddr = WORD; vaddr <= LAST_VADDR; vaddr += WORD) {
		struct label next = code_label(code);

		emit_move(code, R0, R9);
		emit_follow(code, vaddr);
		emit_follow(code, BREAKPOINT);
		emit_branch(code, BPF_JNE, R0, R6, next);
		emit_store(code, sizeof(uint32_t), R7, offsetof(struct trial, found.utask), R8);
		emit_store_constant(code, sizeof(uint32_t), R7, offsetof(struct trial, found.vaddr),
				    vaddr);
		emit_return(code, 1);
		code_place(code, next);
	}
	emit_return(code, 1);
	return program_load(code, "trial", BPF_PROG_TYPE_KPROBE, false, error);
}

/* The lowest counts: the saved registers, which could lead there by chance, end the structure. */
static bool search(volatile struct trial *trial, GError **error)
{
	for (; trial->utask < LARGEST_TASK && !trial->found.vaddr; trial->utask += WORD)
		own_code_call();
	known = trial->found;
	return known.vaddr ||
	       refuse(error, EOPNOTSUPP,
		      "this kernel does not tell a return probe where its function is; leave "
		      "global variables and code addresses out of args, or use Linux 6.6 or later");
}

static bool run_trial(struct engine *engine, GError **error)
{
	owned(map) trial = map_new_shared("trial", sizeof(struct trial), error);
	owned_fd program = trial ? load_trial(trial, error) : -1;
	owned(own_probe) probe = program < 0 ? NULL : own_probe_new(engine, error);

	if (!probe)
		return false;
	if (ioctl(probe->link, PERF_EVENT_IOC_SET_BPF, program) < 0)
		return refuse_from_kernel(error, errno, "attach a program to %s", probe->event);
	return search((struct trial *)trial->memory, error);
}

bool uretprobe_address_prepare(struct engine *engine, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	return engine->features.has_uprobe_address || known.vaddr || run_trial(engine, error);
}
