/*
 * Reads what follows the operator of a comparison, into a test that has its field and its kind. The
 * operand's last token stays the current one.
 */
#pragma once

#include "fs/filter/filter_token.h"
#include "fs/filter/traits.h"

#define NAMES_SHOWN 12 /* in a refusal */

typedef int name_comparer(const char *one, const char *other);

struct filter_parser {
	struct tokens tokens;
	const struct plan *plan;
	int tests;
};

/* Counts one more test, and refuses a filter that has too many. */
bool filter_parser_count(struct filter_parser *parser, GError **error);

bool operand_parse_value(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, GError **error);

/* For the other kinds of operand. */
void filter_operand_set_number(struct filter_operand *operand, __int128 number);
void filter_operand_set_text(struct filter_operand *operand, const char *text, size_t length);
bool filter_is_glob(const struct filter *test);
bool filter_is_equality(const struct filter *test);
bool operand_take_field(const struct filter_parser *parser, struct filter *test);
bool operand_refuse_word(const struct tokens *tokens, const struct traits *traits, const char *word,
			 GError **error);
bool operand_refuse_missing(const struct tokens *tokens, GError **error);
const struct enumerator *enumerator_among(const GPtrArray *enumerators, const char *name,
					  name_comparer *compare);

/* By the shown name as typed, or else by any that differs at most in its case. */
const struct enumerator *traits_find_enumerator(const struct traits *traits, const char *name,
						bool is_loose);

/* `flags & O_RDONLY` asks what the name says, although its value has no bits. */
uint64_t flag_mask_in_test(const struct enumerator *flag, enum test_kind kind);
