/*
 * An inline table says which inlined calls each instruction is in, for one window of a program's
 * link addresses. A whole program's would be as large as its code, and stacks touch little of that.
 * It is one block without pointers.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define INLINE_WINDOW 32768
#define DEEPEST_INLINING 256

/* Calls are numbered from 1, and 0 stands for the function's own code. */
struct inline_call {
	uint32_t name;	 /* offset in the text */
	uint32_t parent; /* an earlier call */
};

/* `innermost` has a call for each address of the window, and `calls` are struct inline_call. */
GBytes *inline_table_pack(const uint32_t *innermost, const GArray *calls, const GString *text);

/* Whether a block from elsewhere is an inline table, with escaped names. It must lie aligned. */
bool inline_table_is_sound(GBytes *block);

/* Adds a copy of the name of each call that holds the address, innermost first. */
void inline_table_add_names(GBytes *block, uint64_t address, GPtrArray *names);

/* Some of one program's tables, by the start of their window. All zeros is an empty one. */
struct inline_cache {
	GHashTable *tables;
	size_t size;
};

/* A new reference, or NULL. */
GBytes *inline_cache_find(const struct inline_cache *cache, uint64_t window);

/* A cache that has grown too large starts afresh. */
void inline_cache_add(struct inline_cache *cache, uint64_t window, GBytes *block);
void inline_cache_clear(struct inline_cache *cache);
