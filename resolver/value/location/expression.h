/* Evaluates a DWARF location expression to terms. */
#pragma once

#include "resolver/value/location/frame.h"
#include "resolver/value/location/location.h"

struct expression {
	Dwarf_Attribute *attribute; /* where it came from, or NULL for CFI */
	Dwarf_Op *operations;
	size_t count;
	uint64_t size;	  /* of the variable, or 0 */
	const char *name; /* likewise, or NULL */

	/* For DW_OP_call_frame_cfa and DW_OP_fbreg, which are not understood if these are NULL. */
	const struct term *cfa;
	const struct term *frame_base;
};

bool expression_uses(const struct expression *expression, unsigned atom);

/* An implicit pointer's piece has `pointee_die` set; locating that is left to the caller. */
struct location expression_evaluate(const struct frame_state *frame,
				    const struct expression *expression);
