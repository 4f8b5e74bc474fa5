/* The arguments of the "print fmt:" line of a tracepoint's `format` file. */
#pragma once

#include "resolver/value/type/tracepoint_format.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel leaves many an enumerator in the line by its name. */
struct print_constants {
	bool (*find)(void *data, const char *name, int64_t *value); /* may be NULL */
	void *data;
};

/* The arguments that may print words for one field. */
struct print_arguments {
	GPtrArray *trees; /* struct tep_print_arg */
	GPtrArray *handles;
	bool has_table; /* some argument has, even if it is not among those */

	/* What is missing from those, or NULL. */
	char *unknown_constant; /* the entries of a table that need one have no word */
	char *other_field;	/* it chooses among the words */
};

struct print_arguments *print_arguments_of(const char *format, const char *field,
					   const struct print_constants *constants);
void print_arguments_free(struct print_arguments *arguments);
DEFINE_OWNED(print_arguments, print_arguments_free)

/* The text of an atom or of a table's entry if it is a string; NULL if it is a number. */
const char *print_word(const char *atom);

bool print_number(const char *atom, uint64_t *number);
