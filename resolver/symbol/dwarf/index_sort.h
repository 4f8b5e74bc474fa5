/* What the walk over a file's DWARF hands on, to be named and sorted into an index. */
#pragma once

#include "resolver/symbol/dwarf/index.h"

/* The entry that declares one or more instances. */
struct index_origin {
	void *address; /* these two make its Dwarf_Die */
	Dwarf_CU *unit;
	void *root; /* the address of its die_origin */

	/* A plain one refers to no other entry, and has these names itself. */
	bool is_plain;
	const char *name, *linkage_name;
};

struct findings {
	GArray *instances;  /* struct index_instance, whose `name` is a place in `origins` */
	GArray *codeless;   /* the same, in the order of their units */
	GArray *ranges;	    /* struct index_range, whose `instance` is a place in `instances` */
	GArray *origins;    /* struct index_origin */
	GHashTable *scopes; /* the address of a declaration to "ns::Type::" */
	GStringChunk *strings;
	uint32_t missing_units;
};

/* Spoils the findings. */
struct index *index_from(struct findings *findings);
