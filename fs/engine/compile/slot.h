/* Where the fetches of a site lie in the records that its tracefs event writes. */
#pragma once

#include "fs/record/record.h"

enum slot_kind {
	SLOT_ABSENT,
	SLOT_UNSIGNED,
	SLOT_SIGNED,
	SLOT_ARRAY,
	SLOT_DYNAMIC,  /* holds the offset and the length of its bytes */
	SLOT_RELATIVE, /* the same, with the offset counted from the end of the slot */
};

struct slot {
	uint16_t offset;
	uint16_t size;
	enum slot_kind kind;
};

struct layout {
	struct slot *fetches; /* one for each of the site's; NULL if the site was left out */
	struct slot comm;
	struct slot address; /* where the site was, at run time */
	struct slot caller;

	/*
	 * The kernel measures an event's strings and then lets each take all the room that is left.
	 * So one that is too long to measure is cut where the room ends, and one behind a pointer
	 * that faulted claims the bytes of the next. A last string, the truncation marker, gives
	 * both away: a record is read only up to it, and it is empty if the room ran out.
	 */
	struct slot truncation_marker;

	size_t size; /* a record holds at least this much */
};

static inline uint64_t slot_number(const struct slot *slot, const uint8_t *data)
{
	return load_number(data + slot->offset, slot->size, slot->kind == SLOT_SIGNED);
}

struct data_loc {
	size_t offset;
	size_t length;
};

/* What a slot that is SLOT_DYNAMIC or SLOT_RELATIVE points to. */
static inline struct data_loc slot_place(const struct slot *slot, const uint8_t *data)
{
	uint32_t place = load_number(data + slot->offset, sizeof(place), false);
	size_t origin = slot->kind == SLOT_RELATIVE ? slot->offset + sizeof(place) : 0;

	return (struct data_loc){origin + (place & 0xffff), place >> 16};
}

/* NULL for a string whose fetch faulted. */
static inline const uint8_t *slot_bytes(const struct slot *slot, const uint8_t *data, size_t size,
					size_t *length)
{
	if (slot->kind != SLOT_DYNAMIC && slot->kind != SLOT_RELATIVE) {
		*length = slot->size;
		return data + slot->offset;
	}

	struct data_loc place = slot_place(slot, data);
	*length = place.length;
	return place.length && place.offset + place.length <= size ? data + place.offset : NULL;
}

/* Whether the string that ends the record was cut for want of room. */
static inline bool layout_ran_out(const struct layout *layout, const uint8_t *data)
{
	return layout->truncation_marker.kind &&
	       !slot_place(&layout->truncation_marker, data).length;
}
