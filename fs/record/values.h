/*
 * The values that one hit recorded, as a block of bytes.
 *
 * The probe's BPF program writes it, and an event keeps it as it is. Its layout follows from the
 * plan's site alone:
 *
 *   the thread's name   COMM_SIZE bytes, padded with NULs
 *   the saved numbers   at the beginning of a call: a word each, then their statuses
 *   the values          each at a fixed offset, naturally aligned, in the machine's byte order
 *   their statuses      a byte each, an enum value_status
 *   the strings' bytes  the only part whose size varies
 *   the addresses' names  which the daemon adds: each is 8 bytes of address, and text with a NUL
 *
 * Each value is final: computed, cut to its width, and checked against the pointers that led to it.
 */
#pragma once

#include "fs/record/record.h"
#include "resolver/plan/plan.h"

enum value_status {
	VALUE_WHOLE,
	VALUE_CUT,     /* a string or an array, of which only the beginning is here */
	VALUE_FAULTED, /* it could not be read or computed, and its bytes mean nothing */
	VALUE_PARTIAL, /* a list of strings that is not cut, but of which one could not be read */
};

/* Whether the field's value is a struct record_string. An array with a length is kept as one too.
 */
static inline bool record_size_varies(const struct field *field)
{
	return field->kind == FIELD_STRING || field->length;
}

/* The value of a string. Unless its field is a counted one, it ends early at a NUL. */
struct record_string {
	uint32_t offset; /* from the start of the block */
	uint32_t length;
};

/* Where in the block one number, array or struct record_string lies. */
struct record_value {
	uint32_t offset;
	uint32_t size; /* 0 if the site has no such value, and then it has no status either */
	uint32_t status_offset;
	bool is_signed;
};

struct record_layout {
	struct record_value *fields; /* one for each of the site's */

	/* Where the site was at run time, if that is needed to name a function pointer. */
	struct record_value address;

	/*
	 * At a site with fields of STYLE_SYMSTR: the id by which the daemon knows the process, or 0
	 * if all their addresses are the kernel's.
	 */
	struct record_value process;

	/*
	 * There too, and for any FIELD_SYMBOL in the kernel: a struct record_string for the names
	 * that the daemon adds. Each follows its address, and a byte for its style.
	 */
	struct record_value names;

	uint32_t size; /* without the strings' bytes */
};

/* It is set in the kernel's addresses, and in no program's. */
#define KERNEL_HALF_BIT 63

/* Each beginning of a plan has its saved numbers at the same places. */
static inline struct record_value record_saved(const struct plan *plan, unsigned index)
{
	return (struct record_value){
		.offset = COMM_SIZE + index * sizeof(uint64_t),
		.size = sizeof(uint64_t),
		.status_offset = COMM_SIZE + plan->saved_count * sizeof(uint64_t) + index,
	};
}

/* The `size` of a field's struct record_value. */
uint32_t record_field_size(const struct field *field);

void record_layout_init(struct record_layout *layout, const struct plan *plan,
			const struct site *site);
void record_layout_clear(struct record_layout *layout);

/* What the daemon has found for an address, at a site with `names`; or NULL. */
const char *record_address_name(const struct record_layout *layout, const uint8_t *block,
				uint64_t address, enum field_style style);

static inline enum value_status record_status(const struct record_value *value,
					      const uint8_t *block)
{
	return block[value->status_offset];
}

/* These two are for a value that has not faulted. */
static inline uint64_t record_number(const struct record_value *value, const uint8_t *block)
{
	return load_number(block + value->offset, value->size, value->is_signed);
}

static inline struct record_string record_string(const struct record_value *value,
						 const uint8_t *block)
{
	struct record_string string;

	memcpy(&string, block + value->offset, sizeof(string));
	return string;
}
