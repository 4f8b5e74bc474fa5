#include "fs/engine/spans/start_time.h"

#include "fs/engine/scope/kernel_reader.h"
#include "fs/record/record.h"
#include "fs/system/comm.h"

#define TASK_WORDS (LARGEST_TASK / KERNEL_WORD)
#define LONGEST_SUSPEND_NS (UINT64_C(1) << 60)

struct start_time_trial {
	int64_t clock_offset;
	uint64_t earliest; /* by the kernel's clock */
	int offset;
};

static uint64_t *read_task(struct kernel_reader *reader)
{
	uint64_t *words = g_new(uint64_t, TASK_WORDS);

	for (unsigned i = 0; i < TASK_WORDS; i += MOST_WORDS_READ)
		kernel_read_words(reader, reader->task + (uint64_t)i * KERNEL_WORD, words + i,
				  MOST_WORDS_READ);
	return words;
}

/*
 * Runs in a new thread. The scheduler's times can be as recent, but change when it sleeps. The next
 * member is the same moment by CLOCK_BOOTTIME. What lies behind the task may be a neighbour's.
 */
static gpointer look_at_own_task(gpointer data)
{
	struct start_time_trial *trial = data;
	uint64_t latest = record_clock() - trial->clock_offset;
	owned(kernel_reader) reader = kernel_reader_new(NULL);

	if (!reader)
		return NULL;

	g_autofree uint64_t *before = read_task(reader);
	g_usleep(1000);
	g_autofree uint64_t *after = read_task(reader);

	for (int i = 0; i + 1 < TASK_WORDS && trial->offset < 0; i++)
		if (before[i] >= trial->earliest && before[i] <= latest &&
		    before[i + 1] - before[i] < LONGEST_SUSPEND_NS && after[i] == before[i] &&
		    after[i + 1] == before[i + 1])
			trial->offset = i * KERNEL_WORD;
	return NULL;
}

int start_time_offset(const struct engine *engine)
{
	static GMutex lock;
	static int offset = -1;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (offset >= 0)
		return offset;

	struct start_time_trial trial = {engine->clock_offset,
					 record_clock() - engine->clock_offset, -1};
	GThread *thread = g_thread_try_new(DAEMON_COMM, look_at_own_task, &trial, NULL);

	if (thread)
		g_thread_join(thread);
	return offset = trial.offset;
}
