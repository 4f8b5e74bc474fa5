#include "fs/engine/task/parent.h"

#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/scope/task_ids.h"

#define ID_SIZE ((int)sizeof(uint32_t))

/* Only `parent` and two lists lie between `real_parent` and `group_leader`. */
#define FARTHEST_PARENT (8 * KERNEL_WORD)

struct parent_trial {
	struct kernel_reader *reader;
	const struct task_layout *ids;
	struct parent_layout *layout;
};

static uint64_t leader_of(const struct parent_trial *trial, uint64_t task)
{
	return kernel_read_word(trial->reader, task + trial->ids->group_leader);
}

/* In the pid namespace of that level, on the way to the daemon's. */
static uint32_t process_id(const struct parent_trial *trial, uint64_t task, unsigned level)
{
	return task_id_at_level(trial->reader, trial->ids, leader_of(trial, task), level);
}

/* The thread's own id comes just before it. */
static bool find_tgid(const struct parent_trial *trial)
{
	struct kernel_reader *reader = trial->reader;
	const uint32_t both[] = {reader->host_id, process_id(trial, reader->task, 0)};
	uint64_t words[MOST_WORDS_READ];
	const int step = (int)(sizeof(words) - sizeof(both));

	for (int start = 0; start < LARGEST_TASK; start += step) {
		kernel_read_words(reader, reader->task + start, words, MOST_WORDS_READ);
		for (int at = 0; at < step; at += ID_SIZE) {
			trial->layout->tgid = start + at + ID_SIZE;
			if (memcmp((char *)words + at, both, sizeof(both)) == 0)
				return true;
		}
	}
	return false;
}

static bool is_task(const struct parent_trial *trial, uint64_t task)
{
	uint64_t leader = task ? leader_of(trial, task) : 0;

	return leader && leader_of(trial, leader) == leader &&
	       kernel_read_int(trial->reader, task + trial->layout->tgid) ==
		       process_id(trial, task, 0);
}

/* `parent` follows it, and differs only under ptrace. getppid gives 0 for one outside. */
static bool find_real_parent(const struct parent_trial *trial)
{
	for (int distance = 2 * KERNEL_WORD; distance <= FARTHEST_PARENT; distance += KERNEL_WORD) {
		int offset = trial->layout->real_parent = trial->ids->group_leader - distance;
		uint64_t task = kernel_read_task_pointer(trial->reader, offset);

		if (is_task(trial, task) &&
		    is_task(trial, kernel_read_task_pointer(trial->reader, offset + KERNEL_WORD)))
			return !getppid() ||
			       process_id(trial, task, trial->ids->level) == (uint32_t)getppid();
	}
	return false;
}

static bool find_layout(struct parent_layout *layout, GError **error)
{
	g_autofree struct task_layout *ids = task_layout_find(error);
	owned(kernel_reader) reader = ids ? kernel_reader_new(error) : NULL;
	struct parent_trial trial = {reader, ids, layout};

	if (!reader)
		return false;
	if (find_tgid(&trial) && find_real_parent(&trial))
		return true;
	return kernel_reader_check(reader, error) &&
	       refuse(error, EOPNOTSUPP,
		      "cannot find where this kernel keeps a task's parent; please report its "
		      "version, and meanwhile use $task->real_parent->tgid for $ppid");
}

bool parent_layout_get(struct engine *engine, struct parent_layout *layout, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	if (engine->parent_layout)
		*layout = *engine->parent_layout;
	else if (find_layout(layout, error))
		engine->parent_layout = g_memdup2(layout, sizeof(*layout));
	return engine->parent_layout;
}

enum {
	PARENT = -KERNEL_WORD,
	ID = PARENT - KERNEL_WORD,
	PARENT_AGAIN = ID - KERNEL_WORD,
};

static void emit_read_parent(struct code *code, const struct parent_layout *layout, int to)
{
	emit_call(code, BPF_FUNC_get_current_task);
	emit_kernel_copy(code, to, R0, layout->real_parent, KERNEL_WORD);
}

/* RCU keeps the parent's memory from being reused, but not while a sleepable program runs. */
void emit_parent_pid(struct code *code, const struct parent_layout *layout, bool is_sleepable,
		     struct label fault)
{
	emit_read_parent(code, layout, PARENT);
	emit_load(code, KERNEL_WORD, R0, R10, PARENT);
	emit_kernel_copy(code, ID, R0, layout->tgid, ID_SIZE);
	emit_branch_constant(code, BPF_JNE, R0, 0, fault);
	if (is_sleepable) {
		emit_read_parent(code, layout, PARENT_AGAIN);
		emit_load(code, KERNEL_WORD, R0, R10, PARENT);
		emit_load(code, KERNEL_WORD, R1, R10, PARENT_AGAIN);
		emit_branch(code, BPF_JNE, R0, R1, fault);
	}
	emit_load(code, ID_SIZE, R0, R10, ID);
}
