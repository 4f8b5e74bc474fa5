/* The name of a word's field, where the word gives none. */
#pragma once

#include "resolver/value/args/arg_spec.h"

char *arg_spec_default_name(const struct arg_spec *spec, unsigned position);
