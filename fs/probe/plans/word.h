/* A word of a setting, with the place that a refusal is to give. */
#pragma once

#include "fs/probe/state/setting.h"
#include "resolver/common/refusal.h"

#define START_PREFIX "start."

struct setting_word {
	char *text;
	enum setting setting;
	const char *whole; /* the setting's text, which it borrows */
	const char *at;	   /* in that */
};

/* An array of them. */
GArray *words_new(void);

/* Takes over `text`. */
void words_add(GArray *words, char *text, enum setting setting, const char *whole, const char *at);
struct setting_word *words_at(const GArray *words, unsigned index);

/* Those of `by` or `value`. */
GArray *words_split(enum setting setting, const char *text);

/* What follows `start.`, or NULL if the word does not begin so. */
const char *word_after_start(const char *word);

/* In either case. The list is in lower case, and ends in NULL. */
bool word_is_one_of(const char *word, const char *const *names);

/* Whether a word of `args` begins with `NAME=`. */
bool args_give_name(const char *args, const char *name);

/* The same for `NAME=start.`. */
bool args_name_start(const char *args, const char *name);

/* Puts the word's line and column in front of a refusal. Always returns false. */
bool word_place_refusal(const struct setting_word *word, GError **error);
