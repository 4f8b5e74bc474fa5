#include "fs/engine/timer/ticker.h"

#include "fs/engine/bpf/counters.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/timer/clocks.h"
#include "fs/engine/timer/intervals.h"
#include "fs/engine/timer/skips.h"

#include <inttypes.h>

#define MOST_TICKS 20000 /* of all timers together, on one CPU in a second */

struct ticker {
	struct ticker_options options;
	struct perf_event_attr attributes;
	struct intervals *intervals; /* NULL for a rate */

	/* An interval timer without a scope has missed what was not claimed, and needs none. */
	struct skips *skips;
	struct counters *skipped;
	int skip_counter; /* a program */

	GMutex lock;	       /* guards the rest */
	struct clocks *clocks; /* while it runs */
};

static GMutex list_lock; /* taken before a ticker's own */
static GSList *running;

#define HOLD_MUTEX(mutex) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

static void emit_unless_hit(struct code *code, const struct ticker *ticker, struct label outside)
{
	emit_gate(code, ticker->options.gate, "timer", outside);
	if (ticker->intervals)
		emit_claim_interval(code, ticker->intervals, outside);
}

void emit_tick(struct code *code, const struct ticker *ticker, struct label outside)
{
	if (ticker->skips)
		emit_mark_run(code, ticker->skips);
	emit_unless_hit(code, ticker, outside);
}

static bool count_skips(struct ticker *ticker, GError **error)
{
	const struct engine *engine = ticker->options.engine;
	owned(code) code = code_new();
	struct label end = code_label(code);

	if (!(ticker->skips = skips_new(engine, &ticker->attributes, error)) ||
	    !(ticker->skipped = counters_new("skipped", 1, engine->cpus, error)))
		return false;
	emit_unless_skipped(code, ticker->skips, end);
	emit_unless_hit(code, ticker, end);
	emit_count(code, ticker->skipped, 0);
	if (ticker->options.spans)
		emit_span_missed(code, ticker->options.spans);
	code_place(code, end);
	emit_return(code, 0);
	ticker->skip_counter =
		program_load(code, "count", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
	return ticker->skip_counter >= 0;
}

struct ticker *ticker_new(const struct ticker_options *options, GError **error)
{
	const struct timer *timer = options->timer;
	bool fires_when_idle = timer->is_interval && !options->scope;
	owned(ticker) ticker = g_new(struct ticker, 1);

	*ticker = (struct ticker){
		.options = *options,
		.attributes = {.size = sizeof(struct perf_event_attr),
			       .type = PERF_TYPE_SOFTWARE,
			       .config = PERF_COUNT_SW_CPU_CLOCK,
			       .sample_period = timer->period,
			       .exclude_idle = !fires_when_idle},
		.skip_counter = -1,
	};
	g_mutex_init(&ticker->lock);
	if (!timer_check(timer, error) ||
	    (timer->is_interval &&
	     !(ticker->intervals = intervals_new(options->engine, timer->period, error))) ||
	    (!fires_when_idle && !count_skips(ticker, error)))
		return NULL;
	return g_steal_pointer(&ticker);
}

void ticker_free(struct ticker *ticker)
{
	owned_close(&ticker->skip_counter);
	g_clear_pointer(&ticker->skipped, counters_free);
	g_clear_pointer(&ticker->skips, skips_free);
	g_clear_pointer(&ticker->intervals, intervals_free);
	g_mutex_clear(&ticker->lock);
	g_free(ticker);
}

static bool enlist(struct ticker *ticker, GError **error)
{
	HOLD_MUTEX(&list_lock);
	uint64_t others = 0;

	for (const GSList *each = running; each; each = each->next) {
		const struct ticker *other = each->data;

		if (other->options.probe != ticker->options.probe)
			others += timer_rate(other->options.timer);
	}
	if (others + timer_rate(ticker->options.timer) > MOST_TICKS)
		return refuse(error, ENOSPC,
			      "other timers interrupt each CPU %" PRIu64
			      " times a second, and more "
			      "than %d in all would slow the machine; remove one, or take a slower",
			      others, MOST_TICKS);
	running = g_slist_prepend(running, ticker);
	return true;
}

static bool start_clocks(struct ticker *ticker, int program, GError **error)
{
	HOLD_MUTEX(&ticker->lock);

	ticker->clocks = clocks_open(ticker->options.engine, &ticker->attributes, program, error);
	if (ticker->intervals)
		intervals_restart(ticker->intervals);
	return ticker->clocks && clocks_start(ticker->clocks, error);
}

bool ticker_start(struct ticker *ticker, int program, GError **error)
{
	if (timer_check(ticker->options.timer, error) && enlist(ticker, error) &&
	    (!ticker->skips || skips_attach(ticker->skips, ticker->skip_counter, error)) &&
	    start_clocks(ticker, program, error))
		return true;
	ticker_stop(ticker);
	return false;
}

void ticker_stop(struct ticker *ticker)
{
	g_mutex_lock(&list_lock);
	running = g_slist_remove(running, ticker);
	g_mutex_unlock(&list_lock);

	g_mutex_lock(&ticker->lock);
	struct clocks *clocks = g_steal_pointer(&ticker->clocks);
	g_mutex_unlock(&ticker->lock);

	g_clear_pointer(&clocks, clocks_close);
	if (ticker->skips)
		skips_detach(ticker->skips);
}

uint64_t ticker_missed(const struct ticker *ticker)
{
	return ticker->skips ? counters_read(ticker->skipped, 0)
			     : intervals_unclaimed(ticker->intervals);
}

/* The kernel lowers its limit by itself when another tool's samples take too long. */
const char *ticker_fault(struct ticker *ticker)
{
	if (!timer_check(ticker->options.timer, NULL))
		return "kernel.perf_event_max_sample_rate has been lowered, so the kernel can "
		       "throttle it; raise that with sysctl, or take a slower timer";

	HOLD_MUTEX(&ticker->lock);
	return ticker->clocks ? clocks_fault(ticker->clocks) : NULL;
}

const char *ticker_blind_spot(const struct ticker *ticker)
{
	if (ticker->skips && skips_go_unseen(ticker->skips))
		return "this kernel's perf events were not recognised, so the ticks that it skips "
		       "are not counted as missed; please report its version";
	if (ticker->options.scope && ticker->intervals)
		return "it fires only if a thread of its scope is on a CPU as the interval ends";
	return NULL;
}

void tickers_follow_cpus(void)
{
	HOLD_MUTEX(&list_lock);

	for (const GSList *each = running; each; each = each->next) {
		struct ticker *ticker = each->data;

		g_mutex_lock(&ticker->lock);
		if (ticker->clocks)
			clocks_follow_cpus(ticker->clocks);
		g_mutex_unlock(&ticker->lock);
	}
}
