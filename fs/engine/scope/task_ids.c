#include "fs/engine/scope/task_ids.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>

#define WORD ((int)sizeof(uint64_t))
#define LARGEST_TASK 32768

/* struct pid has its level here, and ends with a struct upid for each level up to that. */
#define PID_LEVEL 4
#define DEEPEST_LEVEL 32
#define LATEST_FIRST_UPID 256

struct upid {
	uint32_t id;
	uint64_t namespace;
};

/* What a run of the reader's program leaves in shared memory. */
struct reading {
	uint64_t word;
	uint64_t task;
	uint64_t pid_tgid;
};

/* Reads the kernel's memory with a program that is attached nowhere. */
struct kernel_reader {
	int program;
	const volatile struct reading *reading;
	int failure; /* an errno, or 0 */
};

static int load_reader(const struct map *map, GError **error)
{
	owned(code) code = code_new();

	emit_load(code, WORD, R3, R1, 0);
	emit_shared(code, R6, map, 0);
	emit_address(code, R1, R6, offsetof(struct reading, word));
	emit_constant(code, R2, WORD);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_call(code, BPF_FUNC_get_current_task);
	emit_store(code, WORD, R6, offsetof(struct reading, task), R0);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_store(code, WORD, R6, offsetof(struct reading, pid_tgid), R0);
	emit_return(code, 0);
	return program_load(code, "trial", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
}

/* 0 if there is nothing at the address. */
static uint64_t read_word(struct kernel_reader *reader, uint64_t address)
{
	struct bpf_test_run_opts options = {
		.sz = sizeof(options), .ctx_in = &address, .ctx_size_in = sizeof(address)};

	if (!reader->failure && bpf_prog_test_run_opts(reader->program, &options) < 0)
		reader->failure = errno;
	return reader->failure ? 0 : reader->reading->word;
}

static uint32_t read_int(struct kernel_reader *reader, uint64_t address)
{
	uint64_t word = read_word(reader, address);
	uint32_t first;

	memcpy(&first, &word, sizeof(first));
	return first;
}

/* A member of this thread's task if it points to the same part of memory, as slabs do; else 0. */
static uint64_t read_pointer(struct kernel_reader *reader, int offset)
{
	uint64_t task = reader->reading->task;
	uint64_t word = read_word(reader, task + offset);

	return word >> 48 == task >> 48 && word % WORD == 0 ? word : 0;
}

/* This thread's struct pid points back into its task, and then has its ids. Fills in the layout. */
static bool is_own_pid(struct kernel_reader *reader, uint64_t pid, struct task_layout *layout)
{
	uint32_t host_id = (uint32_t)reader->reading->pid_tgid;
	bool points_back = false;

	layout->level = read_int(reader, pid + PID_LEVEL);
	for (int at = WORD; layout->level <= DEEPEST_LEVEL && at < LATEST_FIRST_UPID; at += WORD) {
		layout->upid = at + (int)(layout->level * sizeof(struct upid));
		if (points_back && read_int(reader, pid + at) == host_id &&
		    read_int(reader, pid + layout->upid) == (uint32_t)gettid()) {
			layout->namespace = read_word(
				reader, pid + layout->upid + offsetof(struct upid, namespace));
			return true;
		}
		points_back |= read_word(reader, pid + at) - reader->reading->task < LARGEST_TASK;
	}
	return false;
}

static bool find_thread_pid(struct kernel_reader *reader, struct task_layout *layout)
{
	for (layout->thread_pid = 0; layout->thread_pid < LARGEST_TASK;
	     layout->thread_pid += WORD) {
		uint64_t pid = read_pointer(reader, layout->thread_pid);

		if (pid && is_own_pid(reader, pid, layout))
			return true;
	}
	return false;
}

/* The leader is the task with the process's id, and is its own leader. */
static bool points_to_leader(struct kernel_reader *reader, const struct task_layout *layout,
			     int offset)
{
	uint64_t task = offset < 0 ? 0 : read_pointer(reader, offset);

	return task && read_word(reader, task + offset) == task &&
	       read_int(reader, read_word(reader, task + layout->thread_pid) + layout->upid) ==
		       (uint32_t)getpid();
}

/* The two members are neighbours, and the scheduler's `last_wakee` could pass for this one. */
static bool find_group_leader(struct kernel_reader *reader, struct task_layout *layout)
{
	for (int distance = WORD; distance < LARGEST_TASK; distance += WORD) {
		for (int side = -1; side <= 1; side += 2) {
			layout->group_leader = layout->thread_pid + side * distance;
			if (points_to_leader(reader, layout, layout->group_leader))
				return true;
		}
	}
	return false;
}

struct task_layout *task_layout_find(GError **error)
{
	owned(map) map = map_new_shared("trial", sizeof(struct reading), error);
	owned_fd program = map ? load_reader(map, error) : -1;

	if (program < 0)
		return NULL;

	struct kernel_reader reader = {program, (const struct reading *)map->memory, 0};
	struct task_layout layout;

	read_word(&reader, 0); /* tells where the task is */
	if (find_thread_pid(&reader, &layout) && find_group_leader(&reader, &layout))
		return g_memdup2(&layout, sizeof(layout));
	if (reader.failure)
		refuse_from_kernel(error, reader.failure, "run a BPF program");
	else
		refuse(error, EOPNOTSUPP,
		       "cannot find where this kernel keeps a task's ids; please report its "
		       "version, and meanwhile use cgroups as scopes, outside any pid namespace");
	return NULL;
}

enum {
	COPY = -(int)sizeof(struct upid),
	SAVED = COPY - WORD,
};

/* From R0 + offset to COPY, which a failure leaves zeroed. */
static void emit_copy(struct code *code, int offset, unsigned size)
{
	emit_address(code, R3, R0, offset);
	emit_address(code, R1, R10, COPY);
	emit_constant(code, R2, size);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

static void emit_follow(struct code *code, int offset, unsigned size)
{
	emit_copy(code, offset, size);
	emit_load(code, size, R0, R10, COPY);
}

void emit_id_of_task(struct code *code, const struct task_layout *layout)
{
	emit_follow(code, layout->thread_pid, WORD);
	if (!layout->level) {
		emit_follow(code, layout->upid, sizeof(uint32_t));
		return;
	}

	struct label none = code_label(code), done = code_label(code);
	emit_store(code, WORD, R10, SAVED, R0);
	emit_follow(code, PID_LEVEL, sizeof(uint32_t));
	emit_branch_constant(code, BPF_JLT, R0, (int32_t)layout->level, none);
	emit_load(code, WORD, R0, R10, SAVED);
	emit_copy(code, layout->upid, sizeof(struct upid));
	emit_load(code, sizeof(uint32_t), R0, R10, COPY);
	emit_load(code, WORD, R1, R10, COPY + (int)offsetof(struct upid, namespace));
	emit_constant(code, R2, layout->namespace);
	emit_branch(code, BPF_JEQ, R1, R2, done);
	code_place(code, none);
	emit_constant(code, R0, 0);
	code_place(code, done);
}

void emit_local_pid(struct code *code, const struct engine *engine)
{
	if (!engine->in_pid_namespace) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_alu_constant(code, BPF_RSH, R0, 32);
		return;
	}
	emit_call(code, BPF_FUNC_get_current_task);
	emit_follow(code, engine->task_layout->group_leader, WORD);
	emit_id_of_task(code, engine->task_layout);
}

void emit_local_tid(struct code *code, const struct engine *engine)
{
	if (!engine->in_pid_namespace) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_alu_constant(code, BPF_LSH, R0, 32);
		emit_alu_constant(code, BPF_RSH, R0, 32);
		return;
	}
	emit_call(code, BPF_FUNC_get_current_task);
	emit_id_of_task(code, engine->task_layout);
}
