/* One side of a comparison: where a program finds the value that event_select would give. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/event/selector.h"

/* The sites whose values are in the scratch. */
struct event_sites {
	const struct site_layout *hit;
	const struct site_layout *begin; /* where there is one, if the code is for one layout */
	int64_t clock_offset;
	bool has_wide_scratch;
};

struct side {
	enum {
		SIDE_ABSENT,	/* it is `?` or an array, so no comparison holds */
		SIDE_IN_DAEMON, /* a program cannot have it */
		SIDE_CONSTANT,
		SIDE_STORED,
		SIDE_TIME,
		SIDE_DURATION,
	} kind;
	struct field_value value; /* its kind and field; of a constant, all of it */
	int64_t clock_offset;

	/* Of a stored one. `comm` has no field, and is bytes rather than a struct record_string. */
	int block; /* in the scratch; the other offsets count from here */
	struct record_value place;
};

struct side side_find(const struct event_sites *sites, const struct selector *selector);
struct side side_of_part(const struct side *whole, const struct field_layout *part);

/* The site's field of that name, or NULL. */
const struct field_layout *side_field(const struct site_layout *site,
				      const struct selector *selector);

/* Jumps if a stored value has that status. Spoils R0. */
void emit_if_status(struct code *code, const struct side *side, enum value_status status,
		    struct label target);

/* Loads a number as a field_value has it, but a bool as 0 or 1. Spoils R0. */
void emit_side_number(struct code *code, const struct side *side, enum bpf_register to);
