/* Questions about DWARF entries that libdw leaves to its caller. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Hostile entries can nest, and refer to each other, without end. */
#define DEEPEST_DIE 256

/* These look through abstract origins and specifications. They give 0 or NULL for "none". */
unsigned die_number(Dwarf_Die *die, unsigned attribute);
const char *die_string(Dwarf_Die *die, unsigned attribute);
const char *die_linkage_name(Dwarf_Die *die);
const char *die_file(Dwarf_Die *die);
unsigned die_line(Dwarf_Die *die);
bool die_flag(Dwarf_Die *die, unsigned attribute);

/* The name of a namespace or a class, with a stand-in where it has none. */
const char *die_scope_name(Dwarf_Die *die);

/* For a number that may be 0 or take 64 bits. */
bool die_read(Dwarf_Die *die, unsigned attribute, uint64_t *number);
uint64_t die_read_or(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);

/* Follows a reference that the entry has itself. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);

/* An attribute of the entry's unit, such as its name. */
const char *die_unit_string(Dwarf_Die *die, unsigned attribute);

bool die_is_by_gcc(Dwarf_Die *die);
bool die_is_by_go(Dwarf_Die *die);

/* Whether it was made from Go's function table, and so has no variables, nor statement marks. */
#define GO_TABLE_PRODUCER "Go cmd/compile, by way of .gopclntab"
bool die_is_from_go_table(Dwarf_Die *die);

/* The entry that a copy of a function is a copy of; itself if there is none. */
Dwarf_Die die_origin(Dwarf_Die *die);

/* The first declaration, which is the one that stands within its class or namespace. */
Dwarf_Die die_declaration(Dwarf_Die *die);

/* Linkers leave 0, 1, -1 or -2 as the address of code that they dropped. */
static inline bool is_code_address(Dwarf_Addr address)
{
	return address > 1 && address < (Dwarf_Addr)-2;
}

/* Where a function or inlined instance starts; false if it has no code. */
bool die_entry(Dwarf_Die *die, Dwarf_Addr *address);

/*
 * Whether an inlined instance is only the rest of the call that `parent` stands for: GCC split the
 * function and then inlined the part back.
 */
bool die_continues(Dwarf_Die *die, Dwarf_Die *parent);

/* Whether one path is the other, or its last components. */
bool same_source_file(const char *first, const char *second);

#define for_each_child(child, parent)                                                              \
	for (bool more_ = dwarf_child(parent, child) == 0; more_;                                  \
	     more_ = dwarf_siblingof(child, child) == 0)
