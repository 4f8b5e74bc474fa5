/* An event as the history keeps it, and the reading of its values. */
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
	uint16_t kind;
	uint16_t cpu;
	uint32_t tid;
	uint16_t record_size;
	uint16_t begin_size;
	uint64_t time;
	union {
		uint64_t duration; /* of a call */
		uint64_t count;	   /* of a notice */
	};
	const struct site_layout *site;
	const struct site_layout *begin; /* of a call; else NULL */
	uint32_t stack_size;
	bool has_stack;
	uint8_t comm_size;
	char comm[COMM_SIZE];
	uint8_t data[]; /* the record, the record of the call's beginning, the stack's text */
};

/* The record of one site. A call has two. */
struct part {
	const struct site_layout *site;
	const uint8_t *data;
	size_t size;
};

static inline struct part event_part(const struct event *event)
{
	return (struct part){event->site, event->data, event->record_size};
}

static inline struct part event_begin(const struct event *event)
{
	return (struct part){event->begin, event->data + event->record_size, event->begin_size};
}

static inline struct text event_stack(const struct event *event)
{
	return (struct text){(const char *)event->data + event->record_size + event->begin_size,
			     event->stack_size};
}

/* How many events this stands for. */
static inline uint64_t event_weight(const struct event *event)
{
	return event->kind == EVENT_HIT ? 1 : event->kind == EVENT_LOST ? event->count : 0;
}

struct value {
	enum field_kind kind; /* FIELD_UNKNOWN if it cannot be had */
	bool is_array;
	bool is_cut;
	bool is_name; /* a built-in string that is spelt as names are, not quoted */
	uint64_t number;
	struct text text;	   /* a string, or an array's bytes */
	const struct field *field; /* NULL for a built-in */
	struct part part;
};

/* False if there is no value. */
bool part_compute(const struct part *part, const struct formula *formula, uint64_t *result);

void part_decode(const struct part *part, const struct decoder *decoder, struct value *value);

/* The name of an enum's or a function pointer's value, or NULL. */
const char *value_name(const struct value *value);

bool value_is_signed(const struct value *value);
double value_as_double(const struct value *value);

enum builtin {
	BUILTIN_TIME,
	BUILTIN_CPU,
	BUILTIN_COMM,
	BUILTIN_TID,
	BUILTIN_FUNCTION,
	BUILTIN_POINT,
	BUILTIN_PROBE,
	BUILTIN_STACK,
	BUILTIN_DURATION,
	BUILTIN_NONE,
};

/* A field as `filter` and `by` name it. */
struct selector {
	enum builtin builtin;
	uint64_t key;
};

/* Refuses a name that no site of the plan has, with those that exist. */
bool selector_find(const struct plan *plan, const char *name, struct selector *selector,
		   GError **error);

void event_select(const struct event *event, const struct selector *selector, struct value *value);
