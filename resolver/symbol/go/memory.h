/* A program's memory as the loader would lay it out at its link addresses, read on demand. */
#pragma once

#include "resolver/common/owned.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

/* Bytes that someone else owns. Reading past their end gives zeros. */
struct go_bytes {
	const uint8_t *start;
	size_t size;
};

struct go_segment {
	GElf_Phdr header;
	uint8_t *contents; /* or NULL until it is read */
};

struct go_memory {
	int file;	  /* borrowed */
	GArray *segments; /* struct go_segment */
	unsigned word_size;
	uint64_t file_size;
};

/* NULL unless the file is little-endian. */
struct go_memory *go_memory_new(int file, Elf *elf);
void go_memory_free(struct go_memory *memory);
DEFINE_OWNED(go_memory, go_memory_free)

/* From the address to the end of its segment; none if the file has nothing there. */
struct go_bytes go_memory_at(struct go_memory *memory, uint64_t address);

bool go_memory_is_code(const struct go_memory *memory, uint64_t start, uint64_t end);

static inline struct go_bytes go_bytes_after(struct go_bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? (struct go_bytes){bytes.start + offset, bytes.size - offset}
				   : (struct go_bytes){0};
}

static inline uint64_t go_bytes_number(struct go_bytes bytes, uint64_t offset, unsigned size)
{
	uint64_t number = 0;

	if (offset < bytes.size && size <= bytes.size - offset)
		memcpy(&number, bytes.start + offset, size);
	return GUINT64_FROM_LE(number);
}
