/* What the parsers of a word's VALUE and of its :TYPE share. */
#pragma once

#include "resolver/value/args/arg_spec.h"

struct spec_parser {
	const char *text; /* the whole word, for messages */
	const char *next;
	GError **error;
	unsigned brackets; /* and parentheses, that are open */
	unsigned depth;	   /* of those and of unary operators */
	unsigned operands; /* so far */
	bool has_cast;	   /* so far, so that a number can be an operand */
};

/* Refuses the word, saying where. Returns false. */
bool spec_expected(const struct spec_parser *parser, const char *what);

/* Each of these moves past what it finds, and otherwise stays. Case does not matter. */
bool spec_accept(struct spec_parser *parser, const char *word);
bool spec_accept_count(struct spec_parser *parser, unsigned low, unsigned high, unsigned *count);

/* With `::` inside, for a C++ or Rust global. NULL if there is none. */
char *spec_accept_name(struct spec_parser *parser);
bool spec_is_at_name(const struct spec_parser *parser);
