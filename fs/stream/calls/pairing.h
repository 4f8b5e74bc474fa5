/* The calls that have begun and not yet ended, by thread, frame and function. */
#pragma once

#include "fs/event/event.h"

struct call_key {
	uint64_t thread;
	uint64_t frame;
	unsigned function;
};

struct open_call {
	struct call_key key;
	struct open_call *next; /* in its bucket, or among the unused */
	GList age;
	uint64_t time;
	int32_t local_tid; /* as system calls take it; not positive if there is none */
	const struct site_layout *site;
	size_t size;
	size_t capacity;
	unsigned kernel_frames;
	uint8_t data[]; /* the hit's values; then, if it has kernel frames, the stack's text */
};

struct pairing {
	struct open_call **buckets;
	struct open_call *unused;
	GQueue by_age;
	size_t memory;
	bool ends_are_filtered; /* by the kernel, so a beginning without an end is no news */
	uint64_t blind_until;	/* records may be missing up to this time */
	uint64_t blind_from;	/* and after this one */
	uint64_t unpaired;
	uint64_t halves_lost; /* beginnings and ends that were lost, or lost their other half */
	uint64_t calls_reported_lost;
};

struct pairing *pairing_new(bool ends_are_filtered);
void pairing_free(struct pairing *pairing);

void pairing_begin(struct pairing *pairing, const struct hit *hit, const struct record *record);

/* The call that this record ends, valid until the next beginning; or NULL. */
const struct open_call *pairing_end(struct pairing *pairing, const struct hit *hit,
				    const struct record *record);

/*
 * The stack of the event that `record` makes; `call` is the one that it ends, or NULL. A return
 * probe can end the kernel's walk, and then a call's beginning has seen further than its end.
 */
static inline const char *pairing_stack(const struct open_call *call, const struct record *record)
{
	return call && call->kernel_frames > record->kernel_frames
		       ? (const char *)call->data + call->size
		       : record->stack;
}

/* Gives up every open call: its end, and a later beginning in the same frame, may both be gone. */
void pairing_lose(struct pairing *pairing, const struct record *loss);

/* The calls newly known to be lost. */
uint64_t pairing_take_lost(struct pairing *pairing);

/* Sites are switched one at a time, so nothing is paired while that goes on. */
void pairing_suspend(struct pairing *pairing, uint64_t time);
void pairing_resume(struct pairing *pairing);

/* The open calls whose threads are known to have exited. */
unsigned pairing_abandoned(const struct pairing *pairing);
