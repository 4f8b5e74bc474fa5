/*
 * DWARF has no table from a function's name to its inlined copies, and reading all of a kernel's
 * takes seconds. So each file is read once into an index, which says where each copy of each
 * function is described.
 *
 * The index is one block without pointers, so a cached one is mapped rather than parsed. Its
 * addresses are link addresses.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/progress.h"

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

struct index_name {
	uint32_t text;	/* offset among the strings; the name is as listed */
	uint32_t first; /* its instances are consecutive, and the out-of-line ones come first */
	uint32_t count;
	uint32_t out_of_line;
};

struct index_instance {
	uint64_t address;
	uint32_t unit; /* offset of the unit's entry; for split DWARF, of its skeleton */
	uint32_t die;
	uint32_t name;
	uint16_t is_inlined;
	uint16_t is_wrapper; /* Go made it up, and may have given it the name of what it wraps */
};

/* A stretch of an out-of-line instance's code. */
struct index_range {
	uint64_t start;
	uint32_t size;
	uint32_t instance;
};

struct index {
	GBytes *block;
	const struct index_name *names; /* sorted */
	const struct index_instance *instances;
	const struct index_range *ranges; /* sorted */
	/*
	 * The definitions that have no code, and so no address: their functions were folded into
	 * others, or dropped. They come twice, sorted by name and by unit.
	 */
	const struct index_instance *codeless, *codeless_by_unit;
	const char *strings;
	uint32_t name_count, instance_count, range_count, codeless_count, strings_size;
	uint32_t missing_units; /* whose .dwo file was not found */
	GArray *inlined;	/* of index_inlined_name, made on first use; or NULL */
};

/* Copies the tables that `parts` points to into one block. */
struct index *index_pack(const struct index *parts);

/* NULL if the file is missing, damaged or anyone else's. */
struct index *index_load(const char *path);

/* Failing to save only costs time later, so it is not reported. */
void index_save(const struct index *index, const char *path);

void index_free(struct index *index);
DEFINE_OWNED(index, index_free)

static inline const char *index_text(const struct index *index, uint32_t name)
{
	return index->strings + index->names[name].text;
}

const struct index_name *index_named(const struct index *index, const char *name);

/* How many ranges start at the address or before it. */
uint32_t index_ranges_up_to(const struct index *index, uint64_t address);

/* The name of the inlined instance with those offsets, or NULL. */
const char *index_inlined_name(struct index *index, uint32_t unit, uint32_t die);

/* The out-of-line instance that holds the address, or NULL. */
const struct index_instance *index_at(const struct index *index, uint64_t address);

/* Appends the out-of-line instances that start at the address. */
void index_starting_at(const struct index *index, uint64_t address, GPtrArray *instances);

struct index_slice {
	const struct index_instance *first, *end;
};

struct index_slice index_instances(const struct index *index, const struct index_name *name);
struct index_slice index_codeless_named(const struct index *index, const struct index_name *name);
struct index_slice index_codeless_in(const struct index *index, uint32_t unit);
