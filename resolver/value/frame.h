/* The machine's state at a site, and where DWARF says that variables are in it. */
#pragma once

#include "resolver/value/bind.h"
#include "resolver/value/location.h"

struct frame {
	const struct pc_context *context;
	struct pool *pool;
	bool at_entry;		 /* nothing of the function has run that moves an argument */
	bool in_prologue;	 /* or at the entry: the frame's slots are not filled yet */
	unsigned view;		 /* which of the states that share this address */
	unsigned depth;		 /* of locations that refer to others */
	const struct term *base; /* DW_AT_frame_base, once it was needed */
};

bool pc_is_returning(const struct pc_context *context);

struct frame frame_at(const struct pc_context *context, struct pool *pool);

const struct term *frame_register(const struct frame *frame, uint64_t number);
const struct term *frame_cfa(struct frame *frame);
const struct term *frame_base(struct frame *frame);

/* The run-time address of a DW_OP_addr operand, and of what is in the terms of `context->address`.
 */
const struct term *frame_link_address(const struct frame *frame, Dwarf_Addr address);
const struct term *frame_address(const struct frame *frame, uint64_t address);

enum location_kind {
	LOCATION_NONE,
	LOCATION_CONSTANT,
	LOCATION_SINGLE, /* one expression, which claims to hold throughout */
	LOCATION_LISTED,
	LOCATION_UNLISTED, /* there is a list, but it has nothing for this site */
};

/* `kind` may be NULL. */
struct location frame_locate(struct frame *frame, Dwarf_Die *variable, enum location_kind *kind);

/*
 * Runs a DWARF expression on terms. `attribute` is where it came from, or NULL for CFI; `size` is
 * the variable's, or 0.
 */
struct location expression_evaluate(struct frame *frame, Dwarf_Attribute *attribute,
				    const Dwarf_Op *operations, size_t count, uint64_t size);

/* The expression of a location attribute that holds at the site, and the kind of location. */
enum location_kind location_select(const struct frame *frame, Dwarf_Die *die,
				   Dwarf_Attribute *attribute, Dwarf_Op **operations,
				   size_t *count);

/* Bytes that the debug information holds itself. */
struct location location_of_bytes(struct pool *pool, const unsigned char *bytes, size_t size);
