/*
 * A record is what the engine hands over: a hit that makes an event unless the daemon's filter
 * rejects it, or word of such hits that were lost.
 */
#pragma once

#include "fs/record/graph_mark.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define COMM_SIZE 16

/*
 * For the few functions that every event passes through: each becomes one piece of fast code. Mark
 * what they call seldom as G_GNUC_NO_INLINE, or each grows until GCC takes minutes over it.
 */
#define PER_EVENT __attribute__((flatten, hot))

enum record_kind {
	RECORD_HIT,
	RECORD_LOSS,
	RECORD_KEY,   /* a hit that only the summary is to see */
	RECORD_GRAPH, /* the beginning or the end of a call in a graph */
};

#define NO_SLOT UINT32_MAX

/* What one site has read, as values.h lays it out. */
struct site_values {
	unsigned site; /* its index in the plan */
	uint32_t size;
	const uint8_t *block;
};

struct record {
	enum record_kind kind;
	uint32_t cpu;
	uint64_t time;
	uint32_t tid; /* these two are the host's */
	uint32_t pid;
	struct site_values hit;	  /* for a call, its end */
	struct site_values begin; /* of a call that ends at a SITE_CALL_END; else without a block */
	uint64_t duration;	  /* of that */
	const char *stack;	  /* "outer;inner", or NULL */
	const char *start_stack;  /* the same of a span's start, which is `begin` */

	struct graph_mark graph; /* of a RECORD_GRAPH */

	bool is_counted; /* a hit: the kernel has counted it for the summary */
	uint32_t slot;	 /* a key: where the kernel counts this hit and its like; or NO_SLOT */

	/* A loss: this many records are missing between `time` and `lost_until`. */
	uint64_t lost;
	uint64_t lost_until;
	uint64_t lost_uncounted; /* of those, the ones that a ring refused without `is_counted` */
};

/* The clock of the records that captures hand over: that of the daemon's time namespace. */
static inline uint64_t record_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Reads an unaligned number, and extends it to 64 bits. */
static inline uint64_t load_number(const uint8_t *at, unsigned size, bool is_signed)
{
	union {
		uint16_t two;
		uint32_t four;
		uint64_t eight;
	} bits;

	switch (size) {
	case 1:
		return is_signed ? (uint64_t)(int8_t)*at : *at;
	case 2:
		memcpy(&bits, at, 2);
		return is_signed ? (uint64_t)(int16_t)bits.two : bits.two;
	case 4:
		memcpy(&bits, at, 4);
		return is_signed ? (uint64_t)(int32_t)bits.four : bits.four;
	case 8:
		memcpy(&bits, at, 8);
		return bits.eight;
	default:
		return 0;
	}
}
