/* Reading DIEs that may be corrupt. Attributes are also looked for in a DIE's origin. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* libdw refuses a sibling link that leads backward, so this ends. */
#define for_each_child(child, parent)                                                              \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) ? NULL : &child;         \
	     child##_more; child##_more = dwarf_siblingof(&child, &child) ? NULL : &child)

static inline bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static inline uint64_t die_number_or(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	uint64_t number;

	return die_number(die, name, &number) ? number : otherwise;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	if (dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0)
		return flag;
	return false;
}

/* Follows an attribute that the DIE has itself. */
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), result) != NULL;
}
