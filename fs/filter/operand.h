/* Reads what follows the operator of a comparison. */
#pragma once

#include "fs/filter/filter_token.h"
#include "fs/filter/traits.h"

struct filter_parser {
	struct tokens tokens;
	const struct plan *plan;
	int tests;
};

/* Counts one more test, and refuses a filter that has too many. */
bool filter_parser_count(struct filter_parser *parser, GError **error);

/*
 * For a test that has its field and its kind, and may become a tree of several. The operand's last
 * token stays the current one.
 */
bool filter_operand_parse(struct filter_parser *parser, const struct traits *traits,
			  struct filter *test, GError **error);

void filter_operand_set_number(struct filter_operand *operand, __int128 number);
