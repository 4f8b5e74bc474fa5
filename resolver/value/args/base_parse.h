/* Parses what a value starts from: a variable, a number or one of the kernel's raw forms. */
#pragma once

#include "resolver/value/args/spec_parser.h"

bool spec_parse_base(struct spec_parser *parser, struct arg_spec *spec);
