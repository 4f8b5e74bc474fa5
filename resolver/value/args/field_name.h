/* The names that fields may have. */
#pragma once

#include <stdbool.h>

bool name_is_built_in(const char *name);

/* Whether it has only the characters that a field's name may have. */
bool can_name_field(const char *word);

/* A variable's name as a field's: in printable ASCII, and with `_` after a built-in's. */
char *field_name(const char *variable);

/* Whether `word` is how a user would ask for this variable: by its own name or its field's. */
bool word_means(const char *word, const char *variable);

/* A word's text without its white space, or with %20 where that parts two tokens. */
char *word_as_name(const char *word);
