/* The table of standard types, and the functions with which its entries read their members. */
#pragma once

#include "resolver/value/standard/contents.h"

#define LAYOUT_MAX_MEMBERS 5

enum layout_language {
	LAYOUT_CXX,
	LAYOUT_RUST,
	LAYOUT_GO
};

struct layout_match {
	const struct value *whole;
	struct value members[LAYOUT_MAX_MEMBERS]; /* in the entry's order, with resolved types */
};

/* Fills in all but the kind. False if a member's type is not what the layout has there. */
typedef bool layout_reader(const struct layout_match *match, struct standard *standard);

struct layout {
	enum layout_language language;
	const char *name; /* or how it begins, if it ends in one of `<[,`. NULL for any */
	enum standard_kind kind;
	layout_reader *read;

	/*
	 * Each is a path with dots, which passes through anonymous members and base classes. A step
	 * with a `<` chooses the base class whose name so begins.
	 */
	const char *members[LAYOUT_MAX_MEMBERS];
};

extern const struct layout layouts[];
extern const size_t layout_count;

/* readers.c */
layout_reader read_counted;  /* a pointer and a length */
layout_reader read_range;    /* pointers to the first element and past the last */
layout_reader read_pointer;  /* the pointer */
layout_reader read_optional; /* a bool and the value */
layout_reader read_rust_vec; /* a pointer of any type, and a length */

/* cxx_readers.c */
layout_reader read_fixed_span;	   /* the pointer */
layout_reader read_shared_string;  /* the pointer */
layout_reader read_flagged_string; /* long data and size, short data and size, and the flag */
layout_reader read_masked_string;  /* the same, with the long capacity for the flag */
layout_reader read_bit_range;	   /* the first word, and the word and the bit past the last */

/* go_readers.c */
layout_reader read_go_string;	 /* as read_counted */
layout_reader read_go_slice;	 /* likewise */
layout_reader read_go_interface; /* the pointer to the type, or to the itab that has it */
