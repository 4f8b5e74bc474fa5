/* What the table says of the code of one function: its lines, and the calls inlined in it. */
#pragma once

#include "resolver/symbol/go/table.h"

#define GO_NO_CALL (-1)

/* A stretch of code with one line. It ends where the next begins. */
struct go_row {
	uint32_t offset;
	int32_t file, line;
	int32_t call; /* the innermost that it is of, or GO_NO_CALL for the function's own code */
};

struct go_call {
	const char *name;    /* NULL for one without code */
	uint32_t first_line; /* 0 before Go 1.20 */
	int32_t parent;	     /* an earlier call, or GO_NO_CALL */
	uint32_t site;	     /* the row in the parent that has the line of the call */
	unsigned depth;
};

struct go_body {
	GArray *rows;	/* struct go_row */
	GArray *calls;	/* struct go_call */
	uint64_t trees; /* the address from which the offsets of inline trees count */
};

/* For the functions of one table. NULL if their inline trees are not found. */
struct go_body *go_body_new(struct go_table *table);
void go_body_free(struct go_body *body);
DEFINE_OWNED(go_body, go_body_free)

/* False if the function's entry is damaged. C code has no rows. */
bool go_body_read(struct go_body *body, struct go_table *table, const struct go_function *function);

static inline struct go_row *go_body_row(const struct go_body *body, size_t index)
{
	return &g_array_index(body->rows, struct go_row, index);
}

static inline struct go_call *go_body_call(const struct go_body *body, size_t index)
{
	return &g_array_index(body->calls, struct go_call, index);
}
