/* Compiles the way through the parts of a whole, past those that do not apply at a hit. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/record/values.h"

/* No more instructions than this are spent on one part, besides its own. */
#define PART_INSTRUCTIONS 8

struct part_walk {
	struct code *code;
	const GPtrArray *fields;	   /* the site's */
	const struct record_value *values; /* one for each of those, at the scratch's `values` */

	/* Emits the code of one field, without that of its parts. */
	void (*emit)(const struct part_walk *walk, unsigned index);
	const void *data;
};

/* Emits the field at `index`, and then those of its parts that apply. Spoils R0 and R1 between. */
void emit_with_parts(const struct part_walk *walk, unsigned index);

/* Gives all the parts of the field at `index` the status VALUE_FAULTED. */
void emit_parts_unread(const struct part_walk *walk, unsigned index);
