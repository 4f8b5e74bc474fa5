/* Parses the `:TYPE` of a word of `args`. */
#pragma once

#include "resolver/value/args/spec_parser.h"

/* From after the colon. */
bool spec_parse_cast(struct spec_parser *parser, struct cast *cast);
