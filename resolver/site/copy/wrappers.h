/*
 * A wrapper is code that a compiler puts before a function for some of its callers: a C++ thunk, or
 * Go's way to a method from an interface or a method value, and to a generic function from one of
 * its instantiations. It either calls the function or has a copy of its body.
 */
#pragma once

#include "resolver/site/copy/copy.h"

/* Appends the wrappers of a copy's function, as struct copy. Some may be there already. */
void wrappers_find(const struct copy *copy, GArray *wrappers);

/* Whether an out-of-line copy is a wrapper, be it under its function's name or its own. */
bool copy_is_in_wrapper(const struct copy *copy);

/* Whether two of Go's names are the same but for a receiver, type arguments and "-fm". */
bool go_names_agree(const char *first, const char *second);
