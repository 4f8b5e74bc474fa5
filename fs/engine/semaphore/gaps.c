#include "fs/engine/semaphore/gaps.h"

#include "fs/record/record.h"

#define SECOND 1000000000ULL
#define RETRY (SECOND / 100)
#define MOST_IN_A_SECOND 10

static void sum_up(struct gaps *gaps)
{
	if (gaps->in_second > MOST_IN_A_SECOND)
		g_queue_push_tail(&gaps->untold,
				  g_strdup_printf("gap: %u more like these within a second",
						  gaps->in_second - MOST_IN_A_SECOND));
	gaps->in_second = 0;
}

void gaps_add(struct gaps *gaps, const char *format, ...)
{
	va_list arguments;

	if (record_clock() >= gaps->next_sum) {
		sum_up(gaps);
		gaps->next_sum = record_clock() + SECOND;
	}
	if (++gaps->in_second > MOST_IN_A_SECOND)
		return;
	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_queue_push_tail(&gaps->untold,
			  g_strconcat("gap: ", what, "; markers may have been missed", NULL));
}

uint64_t gaps_tell(struct gaps *gaps)
{
	if (record_clock() >= gaps->next_sum)
		sum_up(gaps);
	while (gaps->untold.head &&
	       gaps->to.notify(gaps->to.data, gaps->to.capture, gaps->untold.head->data))
		g_free(g_queue_pop_head(&gaps->untold));
	if (gaps->untold.head)
		return record_clock() + RETRY;
	return gaps->in_second > MOST_IN_A_SECOND ? gaps->next_sum : NEVER;
}

void gaps_end(struct gaps *gaps)
{
	sum_up(gaps);
	gaps_tell(gaps);
	g_queue_clear_full(&gaps->untold, g_free);
}
