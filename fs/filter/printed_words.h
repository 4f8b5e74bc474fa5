/* A whole is compared by its text, so a word that none of its parts prints could never be equal. */
#pragma once

#include "fs/filter/traits.h"

/* The first such word outside the strings of `text`, as `Nope` in `Err(Nope)`; or NULL. */
char *find_unprinted_word(const struct traits *traits, const char *text);
