/* Parses one word of `args`. */
#pragma once

#include "resolver/value/args/arg_spec.h"

/*
 * Refuses a word that is not well formed. `position`, from 1, names a field that has no other.
 * Unless the probe has a start, `start` is a variable like any other.
 */
struct arg_spec *arg_spec_parse(const char *text, unsigned position, bool has_start,
				GError **error);
