/* A record is one hit as the kernel wrote it; a layout says where its site's fetches lie. */
#pragma once

#include "resolver/plan/plan.h"

#include <string.h>
#include <time.h>

#define COMM_SIZE 16

/* For the three functions that every event passes through: each becomes one piece of fast code. */
#define PER_EVENT __attribute__((flatten, hot))

enum slot_kind {
	SLOT_ABSENT,
	SLOT_UNSIGNED,
	SLOT_SIGNED,
	SLOT_ARRAY,
	SLOT_DYNAMIC,  /* holds the offset and the length of its bytes */
	SLOT_RELATIVE, /* the same, with the offset counted from the end of the slot */
};

struct slot {
	uint16_t offset;
	uint16_t size;
	enum slot_kind kind;
};

struct layout {
	struct slot *fetches; /* one for each of the site's; NULL if the site was left out */
	struct slot comm;
	struct slot address; /* where the site was, at run time */
	struct slot caller;

	/*
	 * The kernel measures an event's strings and then lets each take all the room that is left.
	 * So one that is too long to measure is cut where the room ends, and one behind a pointer
	 * that faulted claims the bytes of the next. A last string, the truncation marker, gives
	 * both away: a record is read only up to it, and it is empty if the room ran out.
	 */
	struct slot truncation_marker;

	size_t size; /* a record holds at least this much */
};

enum record_kind {
	RECORD_HIT,
	RECORD_LOSS,
	RECORD_PRIVATE, /* never leaves its capture */
};

struct record {
	enum record_kind kind;
	uint32_t cpu;
	uint64_t time;
	const uint8_t *data;
	uint32_t size;
	uint32_t tid;		/* the host's */
	int32_t local_tid;	/* in a pid namespace: the id there, or -1 for none; else 0 */
	unsigned site;		/* its index in the plan */
	const char *comm;	/* for a layout without one: COMM_SIZE bytes, or NULL if unknown */
	const char *stack;	/* "outer;inner", or NULL */
	unsigned kernel_frames; /* how many of its frames are the kernel's */

	/* A loss: this many records are missing between `time` and `lost_until`. */
	uint64_t lost;
	uint64_t lost_until;
};

/* The clock of the records that captures hand over: that of the daemon's time namespace. */
static inline uint64_t record_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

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

static inline uint64_t slot_number(const struct slot *slot, const uint8_t *data)
{
	return load_number(data + slot->offset, slot->size, slot->kind == SLOT_SIGNED);
}

struct span {
	size_t offset;
	size_t length;
};

/* What a slot that is SLOT_DYNAMIC or SLOT_RELATIVE points to. */
static inline struct span slot_place(const struct slot *slot, const uint8_t *data)
{
	uint32_t place = load_number(data + slot->offset, sizeof(place), false);
	size_t origin = slot->kind == SLOT_RELATIVE ? slot->offset + sizeof(place) : 0;

	return (struct span){origin + (place & 0xffff), place >> 16};
}

/* NULL for a string whose fetch faulted. */
static inline const uint8_t *slot_bytes(const struct slot *slot, const uint8_t *data, size_t size,
					size_t *length)
{
	if (slot->kind != SLOT_DYNAMIC && slot->kind != SLOT_RELATIVE) {
		*length = slot->size;
		return data + slot->offset;
	}

	struct span span = slot_place(slot, data);
	*length = span.length;
	return span.length && span.offset + span.length <= size ? data + span.offset : NULL;
}

/* Whether the string that ends the record was cut for want of room. */
static inline bool layout_ran_out(const struct layout *layout, const uint8_t *data)
{
	return layout->truncation_marker.kind &&
	       !slot_place(&layout->truncation_marker, data).length;
}
