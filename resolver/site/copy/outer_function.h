/*
 * Control flow and line tables exist only for whole, out-of-line functions. The outer function of
 * a copy is the one that it is inlined in, or else the copy itself.
 */
#pragma once

#include "resolver/site/code/flow.h"
#include "resolver/site/copy/copy.h"

/* What the compiler means by setting is_stmt in a row of the line table. */
enum row_style {
	ROWS_EXACT,	/* optimising GCC: a statement starts here, and each copy of it is marked */
	ROWS_BY_LAYOUT, /* LLVM: the line differs from that of the instruction before */
	ROWS_GO,	/* as below, and the instances' ranges say exactly whose each row is */
	ROWS_PLAIN,	/* some part of a statement starts here */
};

struct line_row {
	uint64_t address;
	const char *file;
	unsigned line, column;
	bool is_statement;
	bool is_outer; /* it is a line of the outer function's own source */
};

struct outer_function {
	struct image *image;
	uint64_t entry;
	struct flow *flow; /* NULL if the code cannot be read */
	GArray *ranges;	   /* struct pc_range */
	bool has_die;
	Dwarf_Die die;

	/* After outer_read_lines: */
	GArray *rows;	     /* struct line_row, by address */
	GArray *inline_tree; /* struct inline_node, each before those within it */
	enum row_style style;
};

/* Neighbouring copies mostly share theirs, so the last one is kept in `*cache`, which owns it. */
struct outer_function *outer_function_of(const struct copy *copy, struct outer_function **cache);
void outer_function_free(struct outer_function *outer);
DEFINE_OWNED(outer_function, outer_function_free)
