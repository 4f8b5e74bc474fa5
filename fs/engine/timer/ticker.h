/* Carries out a PLAN_TIMER: interrupts the CPUs, and says which of those ticks are hits. */
#pragma once

#include "fs/engine/scope/gate.h"
#include "fs/engine/spans/spans.h"

struct ticker_options {
	const struct engine *engine;
	const struct timer *timer;
	const struct scope *scope; /* or NULL */
	const struct gate *gate;
	const struct spans *spans; /* or NULL */
	const void *probe;	   /* the same for the tickers that take each other's place */
};

/* Borrows all that the options point to. Starts stopped. */
struct ticker *ticker_new(const struct ticker_options *options, GError **error);
void ticker_free(struct ticker *ticker);
DEFINE_OWNED(ticker, ticker_free)

/* The first thing that the timer's program does. Jumps if the tick is no hit. */
void emit_tick(struct code *code, const struct ticker *ticker, struct label outside);

/* Both wait. The program is borrowed until the second. */
bool ticker_start(struct ticker *ticker, int program, GError **error);
void ticker_stop(struct ticker *ticker);

/* The hits so far for which the program did not run. */
uint64_t ticker_missed(const struct ticker *ticker);

/* Why it does not fire as it should, or NULL. Any thread may ask. */
const char *ticker_fault(struct ticker *ticker);

/* What it cannot see, or NULL. */
const char *ticker_blind_spot(const struct ticker *ticker);

/* Call it when a CPU has come online. Waits. */
void tickers_follow_cpus(void);
