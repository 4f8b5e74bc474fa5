/*
 * Walks one page of an ftrace ring, as a little-endian 64-bit kernel lays it out. libtraceevent's
 * kbuffer does the same, but its calls would add a third to the cost of an event.
 */
#pragma once

#include "fs/record/record.h"

struct ring_page {
	uint64_t time;
	uint64_t commit; /* the bytes in use, and flags */
	uint8_t entries[];
};

#define PAGE_FOLLOWS_LOSS (UINT64_C(1) << 31)
#define PAGE_COUNTS_LOSS (UINT64_C(1) << 30)
#define PAGE_USED_MASK ((UINT64_C(1) << 27) - 1)

/* An entry starts with a word that holds its type and the time since the one before it. */
#define ENTRY_WORD sizeof(uint32_t)
#define ENTRY_TYPE_BITS 5
#define ENTRY_DELTA_BITS 27

/* The types between these are records of that many words. These four have a second word. */
enum entry_type {
	ENTRY_LONG_RECORD = 0, /* the bytes from that word on */
	ENTRY_PADDING = 29,    /* likewise; a record that a filter has discarded */
	ENTRY_LONG_DELTA = 30, /* the upper bits of the delta */
	ENTRY_TIME = 31,       /* the same, but the two are a time */
};

struct page_walk {
	const uint8_t *next;
	const uint8_t *end;
	uint64_t time;
};

static inline struct page_walk page_walk_start(const struct ring_page *page, size_t page_size)
{
	size_t used = MIN(page->commit & PAGE_USED_MASK, page_size - sizeof(*page));

	return (struct page_walk){page->entries, page->entries + used, page->time};
}

static inline bool page_has_room(const struct ring_page *page, size_t page_size, size_t record_size)
{
	return sizeof(*page) + (page->commit & PAGE_USED_MASK) + ENTRY_WORD + record_size <=
	       page_size;
}

/* How many records were overwritten just before the page; 0 if it had no room to say. */
static inline uint64_t page_loss(const struct ring_page *page, size_t page_size)
{
	size_t used = page->commit & PAGE_USED_MASK;

	return page->commit & PAGE_COUNTS_LOSS &&
			       sizeof(*page) + used + sizeof(uint64_t) <= page_size
		       ? load_number(page->entries + used, sizeof(uint64_t), false)
		       : 0;
}

/* Sets the record's time, data and size; false at the end of the page. */
static inline bool page_walk_next(struct page_walk *walk, struct record *record)
{
	while (walk->end - walk->next >= (ptrdiff_t)(2 * ENTRY_WORD)) {
		uint32_t header = load_number(walk->next, ENTRY_WORD, false);
		enum entry_type type = header & ((1 << ENTRY_TYPE_BITS) - 1);
		uint64_t delta = header >> ENTRY_TYPE_BITS;
		const uint8_t *data = walk->next + ENTRY_WORD;
		size_t size = type * ENTRY_WORD;

		if (type == ENTRY_LONG_RECORD || type >= ENTRY_PADDING) {
			uint64_t second = load_number(data, ENTRY_WORD, false);

			data += ENTRY_WORD;
			size = type > ENTRY_PADDING ? 0 : second - ENTRY_WORD;
			if (type > ENTRY_PADDING)
				delta |= second << ENTRY_DELTA_BITS;
		}
		/* Padding without a delta fills the rest of the page. */
		if (size > (size_t)(walk->end - data) || (type == ENTRY_PADDING && !delta))
			break;
		walk->next = data + size;
		walk->time = type == ENTRY_TIME ? delta : walk->time + delta;
		if (type < ENTRY_PADDING) {
			record->time = walk->time;
			record->data = data;
			record->size = size;
			return true;
		}
	}
	return false;
}
