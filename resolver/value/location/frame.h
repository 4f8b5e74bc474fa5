/*
 * The probed function's frame at one site: how far the function has got, and terms for its
 * registers and for the addresses of static data.
 */
#pragma once

#include "resolver/plan/term.h"
#include "resolver/value/common/pc_context.h"

struct frame_state {
	const struct pc_context *context;
	struct arena *arena;
	bool at_entry;		 /* nothing of the function has run that moves an argument */
	bool in_prologue;	 /* or at the entry: the frame's slots are not filled yet */
	unsigned view;		 /* which of the states that share this address */
	unsigned depth;		 /* of locations that refer to others */
	const struct term *base; /* DW_AT_frame_base, once it was needed */
};

struct frame_state frame_at(const struct pc_context *context, struct arena *arena);

/* By its DWARF number. */
const struct term *frame_register(const struct frame_state *frame, uint64_t number);

/* NULL outside Go. */
const struct term *frame_goroutine(const struct frame_state *frame);

/* The run-time address of a DW_OP_addr operand. */
const struct term *frame_link_address(const struct frame_state *frame, Dwarf_Addr address);

/* The same for an address that is counted as `context->address` is. */
const struct term *frame_address(const struct frame_state *frame, uint64_t address);
