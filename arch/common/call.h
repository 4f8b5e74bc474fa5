/*
 * At a function's entry, its parameters are where the calling convention puts them. probefs needs
 * that for a program without DWARF locations, for BTF, and for return values, which DWARF never
 * places.
 *
 * The caller describes each type as a `struct shape`: its size, and where its integers and
 * floating-point numbers lie. The machine's table then hands out registers and stack slots as the
 * compiler did.
 */
#pragma once

#include "arch/common/arch.h"

#define SHAPE_MAX_SCALARS 32

struct scalar {
	uint32_t offset;
	uint8_t size;
	bool is_float;
	bool is_bit; /* in Rust: it is 0 or 1, and the rest of its register may hold anything */
};

/* How rustc passes a type. */
enum passing {
	PASSING_UNTOLD,
	PASSING_SCALARS, /* each of at most two `scalars` by itself */
	PASSING_BLOCK,	 /* as an integer if it fits a word, and otherwise by its address */
};

/* As much of a type as a convention looks at. */
struct shape {
	uint64_t size;
	unsigned alignment;
	bool is_unknown;   /* nothing can be placed from here on */
	bool is_aggregate; /* a struct, union or array */
	bool is_opaque;	   /* `scalars` is incomplete */
	bool has_array;	   /* of more than one element */
	bool by_reference; /* a C++ class that must not be copied bit by bit */
	enum passing passing;
	unsigned scalar_count;
	struct scalar scalars[SHAPE_MAX_SCALARS];
};

enum part_kind {
	PART_REGISTER,
	PART_FLOAT_REGISTER,
	PART_STACK,
};

struct part {
	enum part_kind kind;
	uint64_t offset; /* within the value */
	uint64_t size;
	uint64_t at; /* a register's number, or an offset from the CFA */
};

/* A parameter or a result. It has no parts where the convention cannot tell. */
struct argument {
	struct shape shape;
	bool is_indirect; /* the one part holds the value's address */
	unsigned part_count;
	struct part parts[SHAPE_MAX_SCALARS];
};

struct call {
	const struct arch *arch;
	struct argument *parameters;
	unsigned parameter_count;
	struct argument *results; /* only Go has more than one */
	unsigned result_count;
};

/* These two go with `convention.place`, for what a language does on every architecture. */
void call_place_go(struct call *call);
void call_place_rust(struct call *call);

/* For the tables' own use: how much of a convention's room has been given out. */
struct room {
	const struct register_list *list;
	unsigned registers;
	unsigned floats;
	uint64_t stack;
};

void argument_add(struct argument *argument, enum part_kind kind, uint64_t offset, uint64_t size,
		  uint64_t at);
void room_take_register(struct room *room, struct argument *argument, uint64_t offset,
			uint64_t size);
void room_take_stack(struct room *room, struct argument *argument, uint64_t size,
		     unsigned alignment);

/* Passes the argument's address, in a register if one is left. */
void room_take_pointer(struct room *room, struct argument *argument, unsigned word_size);

/* The number of members, if all are floating-point numbers of one size; otherwise 0. */
unsigned shape_float_members(const struct shape *shape);
