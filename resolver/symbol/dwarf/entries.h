/*
 * One pass over the entries of a unit, for the index. A kernel has some ten million, nearly all of
 * them types, and libdw's way from one to the next takes a lock and a look-up for each. This only
 * finds where entries and attributes lie, always within the unit; libdw still reads their values.
 */
#pragma once

#include "resolver/symbol/dwarf/abbreviations.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct raw_entry {
	Dwarf_Die die;
	const struct abbreviation *kind;
	const uint8_t *values[NOTED_NOTHING + 1]; /* these two are valid where `kind` notes them */
	uint16_t forms[NOTED_NOTHING + 1];
};

struct entries {
	Dwarf *dwarf; /* the next two are its */
	const Elf_Data *tables;
	bool is_big_endian;

	struct abbreviations abbreviations;
	Dwarf_CU *unit;
	const uint8_t *start, *next, *end; /* after any damage, `next` is `end` */
};

void entries_init(struct entries *entries);
void entries_clear(struct entries *entries);

/* Reads the unit's own entry, and moves to its first child; false if there is none. */
bool entries_enter(struct entries *entries, Dwarf_Die *unit, struct raw_entry *entry);

/*
 * Reads on to the next sibling whose content is at least what is `wanted`. Its children come next,
 * and must be read to their end or skipped.
 */
bool entries_next(struct entries *entries, enum content wanted, struct raw_entry *entry);
void entries_skip_children(struct entries *entries, const struct raw_entry *entry);

/* Reads a function's entry anywhere in the unit, without moving. False for anything else. */
bool entries_function_at(const struct entries *entries, const Dwarf_Die *die,
			 struct raw_entry *entry);

static inline bool entry_has(const struct raw_entry *entry, enum noted noted)
{
	return entry->kind->noted & 1 << noted;
}

/* Like dwarf_attr, but NULL also for a constant that lies in the abbreviation. */
static inline Dwarf_Attribute *entry_attribute(const struct raw_entry *entry, enum noted noted,
					       Dwarf_Attribute *found)
{
	if (!entry_has(entry, noted) || entry->forms[noted] == DW_FORM_implicit_const)
		return NULL;
	*found = (Dwarf_Attribute){.form = entry->forms[noted],
				   .valp = (unsigned char *)entry->values[noted],
				   .cu = entry->die.cu};
	return found;
}
