/* What the parsers of a word's VALUE and of its :TYPE share. */
#pragma once

#include "resolver/value/args/arg_spec.h"

struct spec_parser {
	struct arg_spec *spec; /* that is being filled in */
	const char *text;      /* the whole word, for messages */
	const char *next;
	GError **error;
};

/* Refuses the word, saying where. Returns false. */
bool spec_expected(const struct spec_parser *parser, const char *what);

/* Each of these moves past what it finds, and otherwise stays. Case does not matter. */
bool spec_accept(struct spec_parser *parser, const char *word);
bool spec_accept_count(struct spec_parser *parser, unsigned low, unsigned high, unsigned *count);

/* With `::` inside, for a C++ or Rust global. NULL if there is none. */
char *spec_accept_name(struct spec_parser *parser);

/* Parses the VALUE in the brackets of `string[VALUE]`, as a word of its own. NULL if refused. */
struct arg_spec *spec_parse_length(struct spec_parser *parser);

/* Parses what follows the colon. */
bool spec_parse_cast(struct spec_parser *parser, struct cast *cast);
