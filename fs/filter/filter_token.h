/* The words of the filter language. */
#pragma once

#include "fs/filter/filter.h"

enum token_kind {
	TOKEN_END,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_BRACE,
	TOKEN_BAR,	/* between flags */
	TOKEN_OPERATOR, /* `test` says which */
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_WHOLE, /* a value with parts, as it is printed */
};

struct tokens {
	const char *text;
	const char *start; /* of the current token */
	const char *end;
	enum token_kind kind;
	bool starts_line;
	enum test_kind test;
	GString *word; /* a word, a number as typed, or a string without its quotes and escapes */
};

bool tokens_advance(struct tokens *tokens, GError **error);

bool tokens_bar_follows(const struct tokens *tokens);

/* If the current token is a minus on its own, makes it the start of the next one. */
bool tokens_join_minus(struct tokens *tokens, GError **error);

/* If the current token begins a value such as `Some(5)` or `{1,2}`, makes it all of that. */
bool tokens_join_parts(struct tokens *tokens, GError **error);

/* Reads the current token as a number, perhaps with a unit of time. */
bool tokens_number(const struct tokens *tokens, struct filter_operand *number, GError **error);

/* Refuses with the place of `at` in the text. */
bool tokens_refuse(const struct tokens *tokens, const char *at, GError **error, const char *format,
		   ...) G_GNUC_PRINTF(4, 5);
