/* Parses the VALUE of a word of `args`. Each gives NULL if it is refused. */
#pragma once

#include "resolver/value/args/spec_parser.h"

/* Outside parentheses and brackets, so without white space and without binary operators. */
struct arg_spec *spec_parse_value(struct spec_parser *parser);

/* Within them, up to the closing one. */
struct arg_spec *spec_parse_expression(struct spec_parser *parser);

/* Refuses a word such as `$params`, which stands for no single number or object. */
bool spec_check_operand(const struct spec_parser *parser, const struct arg_spec *operand);
