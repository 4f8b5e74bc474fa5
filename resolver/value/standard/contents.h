/* What a value of a standard type holds, whichever layout its library gave it. */
#pragma once

#include "resolver/value/location/value.h"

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

static inline bool standard_has_elements(const struct standard *standard)
{
	return standard->kind <= STANDARD_BITS;
}
