/* The line table of an outer function, and which of the functions inlined in it each row is of. */
#pragma once

#include "resolver/site/copy/outer_function.h"

/* The outer function itself, which is the root, or an instance inlined in it. */
struct inline_node {
	Dwarf_Die die;
	const char *file; /* where its function is declared */
	unsigned line;
	int parent;	      /* an index; -1 for the root */
	bool is_continuation; /* see die_continues */
};

/* The lines of one function's source. */
struct line_range {
	const char *file;
	unsigned first, last;
};

/* Fills in `rows`, `inline_tree` and `style`, which all below need. False without DWARF. */
bool outer_read_lines(struct outer_function *outer);

static inline struct inline_node *outer_node(const struct outer_function *outer, size_t index)
{
	return &g_array_index(outer->inline_tree, struct inline_node, index);
}

/* The node of an instance, or NULL. */
struct inline_node *outer_find_node(const struct outer_function *outer, const Dwarf_Die *instance);

/* Marks as MARK_NEW_BEFORE the statements of the inlined functions that an instance lies in. */
void outer_mark_callers(const struct outer_function *outer, const Dwarf_Die *instance,
			uint8_t *marks);

/* Of several instances of one function, a row of its source goes to the nearest and innermost. */
bool instance_owns_row(const struct outer_function *outer, Dwarf_Die *instance,
		       const struct line_row *row);

struct line_range outer_line_range(const struct outer_function *outer, Dwarf_Die *function);
bool line_range_has(const struct line_range *lines, const struct line_row *row);
