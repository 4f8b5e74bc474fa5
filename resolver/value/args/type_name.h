/* A type as a C cast writes it, such as `const struct sock *`. */
#pragma once

#include "resolver/common/owned.h"

#include <stdbool.h>

#define TYPE_NAME_MAX_POINTERS 8

struct type_name {
	const char *keyword; /* "struct", "class", "union", "enum" or NULL */
	char *name;	     /* with single spaces */
	bool is_const;
	unsigned pointers;
};

/* Any text is some name, since those of C++, Go and Rust have all kinds of characters. */
struct type_name *type_name_parse(const char *text);
void type_name_free(struct type_name *type);
DEFINE_OWNED(type_name, type_name_free)

/* Whether it is made of C's own words, as `unsigned long` is, so that no variable can be meant. */
bool type_name_is_reserved(const struct type_name *type);
