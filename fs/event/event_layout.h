/*
 * All that can be worked out about a plan's events before the first one comes: where each field
 * lies, its label in each encoding, and how long a line can get. An event then needs no allocation
 * and no look-up by name. Events in a history keep their layout after its probe has changed or
 * gone.
 */
#pragma once

#include "fs/event/print.h"
#include "fs/record/values.h"
#include "resolver/resolver.h"

struct field_layout {
	const struct field *field;
	uint64_t key; /* field_key of its name */
	struct record_value value;
	enum field_kind plain_kind; /* of one number, or an uncounted string; else FIELD_UNKNOWN */
	bool is_array;		    /* of numbers */
	struct text label[ENCODINGS]; /* ` name=` and `"name":` */

	/* Of a whole, and of a part. */
	const struct field_layout *first_part;
	unsigned part_count;
	const struct field_layout *next_part;
};

struct site_layout {
	struct event_layout *event_layout;
	const struct site *site;
	struct record_layout record;
	struct field_layout *fields; /* the hidden ones last */
	unsigned field_count;
	unsigned shown_count;
	struct text place[ENCODINGS]; /* the function and the point, formatted */
	size_t fixed_bound;	      /* formatting takes at most this many bytes, */
	size_t bound_per_byte;	      /* and this many for each byte of the values */
};

struct event_layout {
	struct plan *plan;
	struct target *target;
	char *point;
	uint64_t probe;
	bool has_duration;
	bool is_graph;
	struct event_layout *start;	    /* that of the plan's start, or NULL */
	struct text stack_label[ENCODINGS]; /* of a start whose stack events show */
	struct site_layout *sites;	    /* one for each of the plan's */
	GStringChunk *strings;
};

/* `target`, which may be NULL, names function pointers. */
struct event_layout *event_layout_new(struct plan *plan, struct target *target, const char *point,
				      uint64_t probe);

/* Before the first event: the same for those of the start. */
void event_layout_set_start_target(struct event_layout *event_layout, struct target *target);

struct event_layout *event_layout_ref(struct event_layout *event_layout);
void event_layout_unref(struct event_layout *event_layout);
DEFINE_OWNED(event_layout, event_layout_unref)

/* Stands for a field's name, so that no event needs a comparison of strings. */
uint64_t field_key(const char *name);
