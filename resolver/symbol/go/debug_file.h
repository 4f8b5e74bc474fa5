/* An ELF file in memory, with the debug information of another and room to add to it. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>
#include <libelf.h>
#include <stdint.h>

enum dwarf_part {
	PART_INFO,
	PART_ABBREV,
	PART_LINE,
	PART_RANGES,
	PART_STR,
	DWARF_PARTS
};

struct debug_file {
	Elf *base, *program; /* borrowed */
	GString *parts[DWARF_PARTS];
};

/* Each part starts as it is in `base`, which is the program or its debug file. */
struct debug_file *debug_file_new(Elf *base, Elf *program);
void debug_file_free(struct debug_file *file);
DEFINE_OWNED(debug_file, debug_file_free)

GBytes *debug_file_bytes(const struct debug_file *file);

/* These write little-endian numbers. */
void put_number(GString *out, uint64_t number, unsigned size);
void set_number(GString *out, size_t at, uint64_t number, unsigned size);
