/*
 * Sorting by radix, in a time that grows no faster than the input. The keys lie in the items, so
 * comparing them follows no pointer. Both sorts keep equal items in their order.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Names lie scattered, so a pass over many asks for the memory of a later one in good time. */
#define READ_AHEAD 8

static inline void prefetch_text(const char *text)
{
	__builtin_prefetch(text);
	__builtin_prefetch(text + 64);
}

struct sort_item {
	uint64_t key;
	const char *text;
	uint32_t number; /* the caller's */
	bool is_repeat;	 /* sort_texts found the item before it equal */
};

/* Sorts an array whose elements begin with a uint64_t, by that. */
void sort_by_address(GArray *array);

/* In strcmp's order. Each item needs only its `text` and `number`. */
void sort_texts(struct sort_item *items, size_t count);
