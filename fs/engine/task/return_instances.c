#include "fs/engine/task/return_instances.h"

#include "fs/engine/common/own_code.h"
#include "fs/engine/scope/kernel_reader.h"

#include <sys/prctl.h>

/* How far into their structures the members can lie. */
#define UTASK_WORDS 16
#define INSTANCE_WORDS 8

static void search_task(struct kernel_reader *reader, struct return_layout *layout);

/* `func` comes just before `stack`. */
static bool search_instance(struct kernel_reader *reader, uint64_t instance,
			    struct return_layout *layout)
{
	uint64_t words[INSTANCE_WORDS];

	kernel_read_words(reader, instance, words, INSTANCE_WORDS);
	for (int i = 1; i < INSTANCE_WORDS; i++) {
		layout->stack = i * KERNEL_WORD;
		if (words[i - 1] == (uintptr_t)search_task && is_on_own_stack(words[i]))
			return true;
	}
	return false;
}

static bool search_utask(struct kernel_reader *reader, uint64_t utask, struct return_layout *layout)
{
	uint64_t words[UTASK_WORDS];

	kernel_read_words(reader, utask, words, UTASK_WORDS);
	for (int i = 0; i < UTASK_WORDS; i++) {
		layout->first = i * KERNEL_WORD;
		if (kernel_is_pointer(reader, words[i]) &&
		    search_instance(reader, words[i], layout))
			return true;
	}
	return false;
}

/* Its own return is pending meanwhile. */
static void search_task(struct kernel_reader *reader, struct return_layout *layout)
{
	uint64_t words[MOST_WORDS_READ];

	for (int start = 0; start < LARGEST_TASK; start += (int)sizeof(words)) {
		kernel_read_words(reader, reader->task + start, words, MOST_WORDS_READ);
		for (int i = 0; i < MOST_WORDS_READ; i++) {
			if (kernel_is_pointer(reader, words[i]) &&
			    search_utask(reader, words[i], layout)) {
				layout->utask = start + i * KERNEL_WORD;
				return;
			}
		}
	}
}

bool return_layout_find(struct engine *engine, struct kernel_reader *reader,
			struct return_layout *layout, GError **error)
{
	/* The call has to go to that very address, and not to a copy. */
	void (*volatile search)(struct kernel_reader *, struct return_layout *) = search_task;

	if (!engine->tracefs->has_uprobes || (engine->uretprobes_kill && prctl(PR_GET_SECCOMP) > 0))
		return true;

	owned(own_probe) probe = own_return_probe_new(engine, (uintptr_t)search, error);
	if (probe)
		search(reader, layout);
	return probe && kernel_reader_check(reader, error);
}
