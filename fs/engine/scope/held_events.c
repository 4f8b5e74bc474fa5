#include "fs/engine/scope/held_events.h"

#include "fs/engine/common/perf_open.h"
#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/system/kernel_error.h"

/* The trial's two events have these in `config1`, which their kind does not use. */
#define OLDER_MARK 0x70726f6265667331ULL
#define NEWER_MARK 0x70726f6265667332ULL

/* A thread that has more is taken to have this one too. */
#define MOST_EVENTS_SEARCHED 256

static int open_marked(uint64_t mark)
{
	struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.config1 = mark,
		.disabled = 1,
	};

	return perf_open(&dummy, 0, -1, 0);
}

/* The offset of the value among the words at an address, or -1. */
static int offset_of_word(struct kernel_reader *reader, uint64_t address, uint64_t value)
{
	uint64_t words[MOST_WORDS_READ];

	kernel_read_words(reader, address, words, MOST_WORDS_READ);
	for (int i = 0; i < MOST_WORDS_READ; i++)
		if (words[i] == value)
			return i * KERNEL_WORD;
	return -1;
}

/* The list starts with the newer event, whose link leads to the older. Sets `attributes`. */
static bool starts_with_marks(struct kernel_reader *reader, uint64_t head, struct event_list *list)
{
	uint64_t newer = kernel_read_word(reader, head);

	if (!kernel_is_pointer(reader, newer) ||
	    kernel_read_word(reader, newer + KERNEL_WORD) != head)
		return false;

	int mark = offset_of_word(reader, newer, NEWER_MARK);
	list->attributes = mark - (int)offsetof(struct perf_event_attr, config1);
	return mark >= 0 &&
	       kernel_read_word(reader, kernel_read_word(reader, newer) + mark) == OLDER_MARK;
}

/* A context points back to its task, some way after the head of its list. */
static bool search_task(struct kernel_reader *reader, struct event_list *list)
{
	for (list->context = 0; list->context < LARGEST_TASK; list->context += KERNEL_WORD) {
		uint64_t context = kernel_read_task_pointer(reader, list->context);
		int end = context ? offset_of_word(reader, context, reader->task) : 0;

		for (list->head = 0; list->head < end; list->head += KERNEL_WORD)
			if (starts_with_marks(reader, context + list->head, list))
				return true;
	}
	return false;
}

static bool try_on_this_thread(struct event_list *list, GError **error)
{
	owned_fd older = open_marked(OLDER_MARK);
	owned_fd newer = older < 0 ? -1 : open_marked(NEWER_MARK);

	if (newer < 0)
		return refuse_from_kernel(error, errno, "open a perf event");

	owned(kernel_reader) reader = kernel_reader_new(error);
	if (!reader)
		return false;
	if (!search_task(reader, list))
		*list = (struct event_list){0};
	return kernel_reader_check(reader, error);
}

bool event_list_find(struct event_list *list, GError **error)
{
	static GMutex lock;
	static struct event_list found;
	static bool is_tried;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	is_tried = is_tried || try_on_this_thread(&found, error);
	*list = found;
	return is_tried;
}

enum {
	COPY = -(int)offsetof(struct perf_event_attr, sample_period), /* has `type` and `config` */
	HEAD = COPY - KERNEL_WORD,
};

/* For the context in R8. An event that is freed meanwhile can lead astray, but not to the head. */
static void emit_search(struct code *code, const struct event_list *list, unsigned event_id,
			struct label held, struct label not_held)
{
	struct label next = code_label(code);

	emit_alu_constant(code, BPF_ADD, R8, list->head);
	emit_store(code, KERNEL_WORD, R10, HEAD, R8);
	emit_constant(code, R9, 0);

	code_place(code, next);
	emit_alu_constant(code, BPF_ADD, R9, 1);
	emit_branch_constant(code, BPF_JGT, R9, MOST_EVENTS_SEARCHED, held);
	emit_kernel_copy(code, COPY, R8, 0, KERNEL_WORD);
	emit_load(code, KERNEL_WORD, R8, R10, COPY);
	emit_load(code, KERNEL_WORD, R1, R10, HEAD);
	emit_branch(code, BPF_JEQ, R8, R1, not_held);
	emit_kernel_copy(code, COPY, R8, list->attributes, -COPY);

	/* One test for both, so that the verifier has one path through a round. */
	emit_load(code, sizeof(uint32_t), R0, R10,
		  COPY + (int)offsetof(struct perf_event_attr, type));
	emit_load(code, KERNEL_WORD, R1, R10, COPY + (int)offsetof(struct perf_event_attr, config));
	emit_alu_constant(code, BPF_SUB, R0, PERF_TYPE_TRACEPOINT);
	emit_alu_constant(code, BPF_SUB, R1, (int32_t)event_id);
	emit_alu(code, BPF_OR, R0, R1);
	emit_branch_constant(code, BPF_JNE, R0, 0, next);
}

void emit_unless_event_held(struct code *code, const struct engine *engine,
			    const struct event_list *list, unsigned event_id, pid_t usual,
			    struct label target)
{
	struct label held = code_label(code);

	emit_call(code, BPF_FUNC_get_current_task);
	emit_move(code, R8, R0);
	emit_kernel_copy(code, COPY, R8, list->context, KERNEL_WORD);
	emit_load(code, KERNEL_WORD, R8, R10, COPY);
	emit_branch_constant(code, BPF_JEQ, R8, 0, target);
	emit_local_pid(code, engine);
	emit_branch_constant(code, BPF_JEQ, R0, usual, held);
	emit_search(code, list, event_id, held, target);
	code_place(code, held);
}
