/*
 * A DWARF entry does not say how long it is. It names an abbreviation, which lists the forms of its
 * attributes, and a reader has to step over each one to reach the next entry.
 *
 * This compiles each abbreviation of a unit into a few steps. A run of fixed-size attributes that
 * the index does not need becomes one addition, so most types are passed in a single step.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The attributes that are noted on the way. All but the first two count only in a function. */
enum noted {
	NOTED_SIBLING,
	NOTED_LANGUAGE,
	NOTED_ENTRY_PC,
	NOTED_LOW_PC,
	NOTED_HIGH_PC,
	NOTED_RANGES,
	NOTED_TRAMPOLINE,
	NOTED_DECLARATION,
	NOTED_INLINE,
	NOTED_ORIGIN,
	NOTED_SPECIFICATION,
	NOTED_NAME,
	NOTED_LINKAGE_NAME,
	NOTED_MIPS_LINKAGE_NAME,
	NOTED_NOTHING,
};

#define SIZE_VARIES (-1)
#define COMMON_FORMS 0x30

struct abbreviation_step {
	uint32_t gap; /* bytes before the attribute */
	uint16_t form;
	int8_t size;   /* or SIZE_VARIES */
	uint8_t noted; /* enum noted */
};

/* Where the index has to look. */
enum content {
	CONTENT_NOTHING,
	CONTENT_SCOPE, /* functions, in a language that has classes or namespaces */
	CONTENT_CODE,
};

struct abbreviation {
	uint32_t first_step, step_count;
	uint32_t tail;	/* bytes after the last step */
	uint16_t noted; /* a bit for each enum noted */
	uint16_t tag;	/* 0 for a code that is not defined */
	bool has_children;
	uint8_t content; /* enum content */

	/* The short ways past most types; 0 where they do not apply. */
	uint8_t whole_size;  /* of all attributes, if that is fixed and there are no children */
	uint8_t sibling_end; /* how far into them a DW_FORM_ref4 to the sibling ends */
};

/* What the meaning of a table depends on. */
struct dialect {
	const uint8_t *table, *table_limit;
	uint8_t address_size, offset_size;
	uint16_t version;
};

struct abbreviations {
	struct dialect dialect;
	int8_t form_sizes[COMMON_FORMS];
	GArray *by_code; /* struct abbreviation */
	GArray *steps;
};

void abbreviations_init(struct abbreviations *abbreviations);
void abbreviations_clear(struct abbreviations *abbreviations);

/* Replaces them, unless the dialect is the same. A damaged table ends at the damage. */
void abbreviations_read(struct abbreviations *abbreviations, const struct dialect *dialect);

int form_size(const struct dialect *dialect, uint64_t form);

/* Gives 0 at `end`, and never passes it. */
static inline uint64_t read_leb128(const uint8_t **at, const uint8_t *end)
{
	uint64_t number = 0;

	if (G_LIKELY(*at < end && **at < 0x80))
		return *(*at)++;
	for (unsigned shift = 0; *at < end; shift += 7) {
		uint8_t byte = *(*at)++;

		number |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		if (byte < 0x80)
			break;
	}
	return number;
}
