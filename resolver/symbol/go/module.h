/*
 * The table has no section of its own in every file, and from Go 1.26 on does not say where the
 * code starts. The runtime finds both through its moduledata, and so does this.
 */
#pragma once

#include "resolver/symbol/go/memory.h"

/* Its words up to here are the same in all releases. Each slice is followed by two lengths. */
enum go_module_word {
	MODULE_HEADER,
	MODULE_NAMES,
	MODULE_UNITS = MODULE_NAMES + 3,
	MODULE_FILES = MODULE_UNITS + 3,
	MODULE_VALUES = MODULE_FILES + 3,
	MODULE_FUNCTIONS = MODULE_VALUES + 3,
	MODULE_INDEX = MODULE_FUNCTIONS + 3,
	MODULE_FIRST_ADDRESS = MODULE_INDEX + 4,
	MODULE_LAST_ADDRESS,
	MODULE_TEXT,
};

struct go_module {
	struct go_memory *memory;
	struct go_bytes words;
	struct go_bytes sections; /* of code: the offsets of its start and end, and its address */
	unsigned sections_word;	  /* where that slice is; 0 if it was not found */
};

bool go_module_find(struct go_memory *memory, struct go_module *module);

uint64_t go_module_word(const struct go_module *module, unsigned word);

/* What a slice holds; none unless all of it is in the file. */
struct go_bytes go_module_slice(const struct go_module *module, unsigned word, size_t element_size);

/* The address of an offset in the code. */
uint64_t go_module_address(const struct go_module *module, uint64_t offset);
