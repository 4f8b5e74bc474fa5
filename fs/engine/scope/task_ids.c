#include "fs/engine/scope/task_ids.h"

#include "fs/engine/scope/kernel_reader.h"

/* struct pid has its level here, and ends with a struct upid for each level up to that. */
#define PID_LEVEL 4
#define DEEPEST_LEVEL 32
#define LATEST_FIRST_UPID 256

struct upid {
	uint32_t id;
	uint64_t namespace;
};

/* This thread's struct pid points back into its task, and then has its ids. Fills in the layout. */
static bool is_own_pid(struct kernel_reader *reader, uint64_t pid, struct task_layout *layout)
{
	bool points_back = false;

	layout->level = kernel_read_int(reader, pid + PID_LEVEL);
	for (int at = KERNEL_WORD; layout->level <= DEEPEST_LEVEL && at < LATEST_FIRST_UPID;
	     at += KERNEL_WORD) {
		layout->upid = at + (int)(layout->level * sizeof(struct upid));
		if (points_back && kernel_read_int(reader, pid + at) == reader->host_id &&
		    kernel_read_int(reader, pid + layout->upid) == (uint32_t)gettid()) {
			layout->namespace = kernel_read_word(
				reader, pid + layout->upid + offsetof(struct upid, namespace));
			return true;
		}
		points_back |= kernel_read_word(reader, pid + at) - reader->task < LARGEST_TASK;
	}
	return false;
}

static bool find_thread_pid(struct kernel_reader *reader, struct task_layout *layout)
{
	for (layout->thread_pid = 0; layout->thread_pid < LARGEST_TASK;
	     layout->thread_pid += KERNEL_WORD) {
		uint64_t pid = kernel_read_task_pointer(reader, layout->thread_pid);

		if (pid && is_own_pid(reader, pid, layout))
			return true;
	}
	return false;
}

uint32_t task_id_at_level(struct kernel_reader *reader, const struct task_layout *layout,
			  uint64_t task, unsigned level)
{
	return kernel_read_int(reader, kernel_read_word(reader, task + layout->thread_pid) +
					       layout->upid -
					       (layout->level - level) * sizeof(struct upid));
}

/* The leader is the task with the process's id, and is its own leader. */
static bool points_to_leader(struct kernel_reader *reader, const struct task_layout *layout,
			     int offset)
{
	uint64_t task = kernel_read_task_pointer(reader, offset);

	return task && kernel_read_word(reader, task + offset) == task &&
	       task_id_at_level(reader, layout, task, layout->level) == (uint32_t)getpid();
}

/* The two members are neighbours, and the scheduler's `last_wakee` could pass for this one. */
static bool find_group_leader(struct kernel_reader *reader, struct task_layout *layout)
{
	for (int distance = KERNEL_WORD; distance < LARGEST_TASK; distance += KERNEL_WORD) {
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
	owned(kernel_reader) reader = kernel_reader_new(error);
	struct task_layout layout;

	if (!reader)
		return NULL;
	if (find_thread_pid(reader, &layout) && find_group_leader(reader, &layout))
		return g_memdup2(&layout, sizeof(layout));
	if (kernel_reader_check(reader, error))
		refuse(error, EOPNOTSUPP,
		       "cannot find where this kernel keeps a task's ids; please report its "
		       "version, and meanwhile use cgroups as scopes, outside any pid namespace");
	return NULL;
}

enum {
	COPY = -(int)sizeof(struct upid),
	SAVED = COPY - KERNEL_WORD,
};

static void emit_follow(struct code *code, int offset, unsigned size)
{
	emit_kernel_copy(code, COPY, R0, offset, size);
	emit_load(code, size, R0, R10, COPY);
}

void emit_host_id_of_task(struct code *code, const struct task_layout *layout)
{
	emit_follow(code, layout->thread_pid, KERNEL_WORD);
	emit_follow(code, layout->upid - (int)(layout->level * sizeof(struct upid)),
		    sizeof(uint32_t));
}

void emit_id_of_task(struct code *code, const struct task_layout *layout)
{
	if (!layout->level) {
		emit_host_id_of_task(code, layout);
		return;
	}

	struct label none = code_label(code), done = code_label(code);
	emit_follow(code, layout->thread_pid, KERNEL_WORD);
	emit_store(code, KERNEL_WORD, R10, SAVED, R0);
	emit_follow(code, PID_LEVEL, sizeof(uint32_t));
	emit_branch_constant(code, BPF_JLT, R0, (int32_t)layout->level, none);
	emit_load(code, KERNEL_WORD, R0, R10, SAVED);
	emit_kernel_copy(code, COPY, R0, layout->upid, sizeof(struct upid));
	emit_load(code, sizeof(uint32_t), R0, R10, COPY);
	emit_load(code, KERNEL_WORD, R1, R10, COPY + (int)offsetof(struct upid, namespace));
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
	emit_follow(code, engine->task_layout->group_leader, KERNEL_WORD);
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
