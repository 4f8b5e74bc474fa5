/*
 * Where a record has the fields of its key, and its value. That differs between sites, and for a
 * call's parameters it depends on where the call began. So programs look it up in a table, and one
 * piece of code serves all sites.
 */
#pragma once

#include "fs/engine/bpf/map.h"
#include "fs/summary/aggregation.h"

/* Of all the keys. Each part takes a piece of code, and a string or an array a loop too. */
#define MOST_PART_COLUMNS 64
#define MOST_PART_LOOPS 24

enum place_form {
	PLACE_NONE, /* the salt says all */
	PLACE_IN_BEGIN,
	PLACE_FIXED,
	PLACE_STRING,
};

/* Of one field at one site. The offsets count from the start of the scratch, with its lead. */
struct place {
	uint64_t salt; /* equal where equal bytes give equal text */
	uint16_t offset;
	uint16_t status;
	uint16_t block; /* from which a string's own offset counts */
	uint16_t size;
	uint8_t form;

	/* Of a number. */
	uint8_t unused_bits;
	uint8_t kind; /* enum number_kind */
	bool is_extended;
	bool is_bool;
};

/* What one field is like at all the sites. */
struct place_column {
	struct selector selector;
	unsigned part;	 /* unless it is 0, in its stead: which of its recorded parts */
	bool is_context; /* in its stead: the site's address or the process, by which it is named */
	bool can_be_in_begin;
	bool has_string;
	bool can_be_negative;
	unsigned most_bytes;
};

struct places {
	struct map *map; /* a row of struct place for each site; NULL if there are no columns */
	unsigned rows;
	unsigned first_begin_row; /* a span's start has a plan of its own */

	/* The first `key_columns` are for the keys, and one may follow for the value. */
	struct place_column columns[2 * MOST_KEY_FIELDS + MOST_PART_COLUMNS + 1];
	unsigned key_columns;
	unsigned column_count;
	bool has_process; /* as the context of a key */
};

/* Whether a selector has a column. The other built-ins are alike at all sites. */
static inline bool has_column(const struct selector *selector)
{
	return selector->builtin == BUILTIN_NONE || selector->builtin == BUILTIN_FUNCTION;
}

/* False if its keys have too many parts for a program to hash. */
bool places_can_hold(const struct aggregation *aggregation, const struct event_layout *layout);

struct places *places_new(const struct aggregation *aggregation, const struct event_layout *layout,
			  bool has_wide_scratch, GError **error);
void places_free(struct places *places);
DEFINE_OWNED(places, places_free)
