/*
 * Questions to the line table of a function's unit. The table has a row for each address at which
 * the source line changes, and one address can have several rows.
 */
#pragma once

#include <elfutils/libdw.h>
#include <limits.h>
#include <stdbool.h>

#define LAST_VIEW UINT_MAX

struct rows {
	Dwarf_Lines *lines;
	size_t count; /* 0 without a table */
};

/* Fills in `rows`, and returns the index of the first at or after an address. */
size_t rows_find(Dwarf_Die *function, Dwarf_Addr address, struct rows *rows);

Dwarf_Addr row_address(const struct rows *rows, size_t index);

/* A row's view is the number of rows before it at the same address. */
unsigned view_of_line(Dwarf_Die *function, Dwarf_Addr address, unsigned line);

/* The address itself if it has that many views; otherwise that of the next row. */
Dwarf_Addr address_of_view(Dwarf_Die *function, Dwarf_Addr address, uint64_t view);

/* Whether some of a source line's code is in the block. */
bool block_has_line(Dwarf_Die *block, unsigned line);

/* Whether the line table marks the end of a prologue in the function. */
bool has_prologue(Dwarf_Die *function, Dwarf_Addr entry);

/* Where the line table marks it; failing that, at the function's second address. */
Dwarf_Addr prologue_end(Dwarf_Die *function, Dwarf_Addr entry);
