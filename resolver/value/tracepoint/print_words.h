/* The words in which a tracepoint's print format shows the numbers of one field. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/tracepoint/print_format.h"

/*
 * A new array of struct enumerator, which may be empty, for a number of `size` bytes. Their values
 * have no sign. Sets `*are_flags` unless each stands for the whole number.
 */
GArray *print_words(const struct print_arguments *arguments, unsigned size, bool *are_flags);
