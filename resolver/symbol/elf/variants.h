/*
 * One C++ function can have several symbols. A constructor or destructor has variants, which differ
 * in a digit: a deleting destructor (D0) runs the complete one (D1), and that runs the base one
 * (D2). A thunk converts `this` from a base class and then runs a method.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct thunk {
	const char *target; /* the method's mangled name after its "_Z" */
	int64_t offset;	    /* what it adds to `this` */
	bool is_virtual;    /* it also adds a number from the object's vtable */
	bool is_covariant;  /* it converts the result too */
};

/* False if the raw name is no thunk's. */
bool thunk_read(const char *raw, struct thunk *thunk);

/* Whether the first raw name is that of a thunk to the second. */
bool thunk_is_to(const char *raw, const char *method);

/* The names under which a method's thunks would be listed. */
GStrv thunk_names(const char *method);

/* Whether two mangled names, either of which may be NULL, are of one function in the source. */
bool is_same_function(const char *first, const char *second);

/* The same, and the first is a thunk or a variant that may run the second. */
bool may_lead_to(const char *from, const char *to);

/* A quick test, which is also true of a few other functions. */
bool may_have_variants(const char *raw);

/* Of a thunk to one, too. */
bool is_deleting_destructor(const char *raw, const char *listed);
