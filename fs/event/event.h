/*
 * An event as a history keeps it: in binary, since most are never read, or only counted. It holds
 * the values of one hit, or of two for a call or a span, and points to the layouts that give them
 * meaning.
 */
#pragma once

#include "fs/event/event_layout.h"

enum event_kind {
	EVENT_HIT,
	EVENT_LOST,
	EVENT_MISSED,
	EVENT_NOTICE, /* `data` holds a sentence of `count` bytes */
};

struct event {
	uint32_t size; /* with all that follows, rounded up to 8 */
	uint8_t kind;
	bool has_stack : 1;
	bool has_start_stack : 1; /* its text comes last, and ends with a NUL */
	uint8_t depth : 6;	  /* in a graph */
	uint16_t cpu;
	uint32_t tid;
	uint32_t pid;
	uint16_t hit_size; /* these three are the sizes of the pieces of `data` */
	uint16_t begin_size;
	uint32_t stack_size;
	uint64_t time;
	union {
		uint64_t duration; /* of a call or a span */
		uint64_t count;	   /* of a notice */
	};
	const struct site_layout *site;
	const struct site_layout *begin; /* a call's beginning or a span's start; else NULL */
	uint8_t data[]; /* the values of the hit and of `begin`, then the text of their stacks */
};

/* A graph shows such a call by its beginning alone. It has no duration. */
static inline bool event_is_unended(const struct event *event)
{
	return event->site->site->role == SITE_CALL_BEGIN;
}

/* The values that one site recorded. */
struct hit {
	const struct site_layout *site;
	const uint8_t *values;
	size_t size;
};

/* For a call, its end. */
static inline struct hit event_hit(const struct event *event)
{
	return (struct hit){event->site, event->data, event->hit_size};
}

static inline struct hit event_begin(const struct event *event)
{
	return (struct hit){event->begin, event->data + event->hit_size, event->begin_size};
}

static inline struct text event_stack(const struct event *event)
{
	return (struct text){(const char *)event->data + event->hit_size + event->begin_size,
			     event->stack_size};
}

static inline struct text event_start_stack(const struct event *event)
{
	const char *text = event_stack(event).bytes + event->stack_size;

	return (struct text){text, event->has_start_stack ? strlen(text) : 0};
}

static inline struct text event_comm(const struct event *event)
{
	const char *comm = (const char *)event->data;

	return (struct text){comm, strnlen(comm, COMM_SIZE)};
}

/* The `size` of an event with this much `data`. */
static inline size_t event_size(size_t data_size)
{
	return (sizeof(struct event) + data_size + 7) & ~7UL;
}

/* How many events this stands for. */
static inline uint64_t event_weight(const struct event *event)
{
	return event->kind == EVENT_HIT ? 1 : event->kind == EVENT_LOST ? event->count : 0;
}
