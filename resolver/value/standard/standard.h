/* The types of the standard libraries of C++, Rust and Go, as the programmer thinks of them. */
#pragma once

#include "resolver/value/location/value.h"

/* Clang leaves a class to the library if that has its code. */
#define STANDARD_DECLARED_REMEDY "with Clang, build with -fstandalone-debug"

enum standard_kind {
	STANDARD_STRING,    /* `length` bytes where `inner` points */
	STANDARD_SEQUENCE,  /* `length` elements where `inner` points */
	STANDARD_BITS,	    /* `length` bits in the words where `inner` points */
	STANDARD_POINTER,   /* it holds the pointer `inner` */
	STANDARD_OPTIONAL,  /* `inner`, if it `is_present` */
	STANDARD_INTERFACE, /* if it `is_present`, its dynamic type's name as for a string */
};

struct standard {
	enum standard_kind kind;
	struct value inner; /* its type is resolved */
	const struct term *length;
	const struct term *is_present; /* 0 or 1 */
};

/* False unless the value's type, which is resolved, has the name and the members of one. */
bool standard_recognise(const struct value *value, struct standard *standard);

/* Whether a resolved type has the name of one, even if it is only declared. */
bool standard_has_name(const struct type *type);

static inline bool standard_has_elements(const struct standard *standard)
{
	return standard->kind <= STANDARD_BITS;
}
