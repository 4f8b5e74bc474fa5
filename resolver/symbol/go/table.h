/*
 * Go's runtime prints its own tracebacks, so no stripping removes its table of functions, the
 * pclntab. For each function that has a name, an address and some tables of values by address: the
 * depth of its stack, the file, the line, and the inlined call that the code is of.
 */
#pragma once

#include "resolver/symbol/go/module.h"

/* Go 1.18 to 1.20 write this for any type arguments, so all instances have one name. */
#define GO_ELIDED_TYPES "[...]"

/* Named by the release that brought it. */
enum go_format {
	GO_1_18,
	GO_1_20
};

struct go_function {
	uint64_t address;
	uint32_t size;
	const char *name;
	uint32_t stack_depths, files, lines, inlined_calls; /* offsets in `values`; 0 for none */
	uint32_t unit;					    /* its first entry in `units` */
	uint32_t first_line;				    /* 0 before Go 1.20 */
	uint32_t inline_tree;				    /* the offset of those calls' records */
	uint8_t id; /* of a function that the runtime treats specially, or 0 */
	bool is_assembly;
	bool is_wrapper;
	bool is_outermost;
	bool switches_stacks; /* or moves its stack pointer in another way that the depths omit */
};

struct go_table {
	struct go_memory *memory;
	enum go_format format;
	unsigned quantum; /* the size of the shortest instruction */
	struct go_bytes names, units, files, values;
	struct go_module module;
	GArray *functions; /* struct go_function, by address */
	uint64_t budget;   /* of bytes that may yet be read as text, or be made from it */
};

/* Whether Go linked the file, or some of it. */
bool go_table_is_expected(Elf *elf);

/* Refuses with the end of a sentence about the table: "is damaged". `file` is borrowed. */
struct go_table *go_table_read(int file, Elf *elf, GError **error);
void go_table_free(struct go_table *table);
DEFINE_OWNED(go_table, go_table_free)

static inline struct go_function *go_table_function(const struct go_table *table, size_t index)
{
	return &g_array_index(table->functions, struct go_function, index);
}

/* Any number of entries can share one long text, so all that is read is paid for. */
bool go_table_spend(struct go_table *table, uint64_t size);

/* These give NULL for a text that is not there, has no end, or cannot be paid for. */
const char *go_table_name(struct go_table *table, uint32_t offset);
const char *go_table_file(struct go_table *table, const struct go_function *function, int32_t file);

/* A walk through one of a function's tables. `value` holds up to the offset `end` in its code. */
struct go_values {
	struct go_bytes rest;
	unsigned quantum;
	uint32_t end;
	int32_t value;
};

struct go_values go_values_at(const struct go_table *table, uint32_t offset);
bool go_values_next(struct go_values *values);
