/*
 * A symbol's name is seldom the one in the source. C++ and Rust mangle it, and optimisers add
 * suffixes such as .isra.0, .part.1 or .cold to the pieces that they make of a function. This gives
 * the name that the tree lists, and says what the suffixes mean.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum symbol_kind {
	SYMBOL_WHOLE,
	SYMBOL_CLONE,	 /* a whole function with other parameters, such as .isra */
	SYMBOL_PART,	 /* all but the start, which may be inlined in its callers */
	SYMBOL_FRAGMENT, /* .cold: jumped to, never called */
};

bool is_mangled(const char *raw);

/* Says what the compiler's suffixes mean, and how long the name is without them. */
enum symbol_kind symbol_kind_of(const char *raw, size_t *length);

/* The types of the parameters that a mangled C++ name states, without `this`; NULL for another. */
GStrv mangled_parameters(const char *raw);

/*
 * The first `length` bytes of `raw`, demangled and escaped. The result is `raw` itself where they
 * are the same, and otherwise lies in `strings`.
 */
const char *listed_name(const char *raw, size_t length, GStringChunk *strings);

/* The same of a whole symbol, as a new string of any length. */
char *uncut_name(const char *raw);
