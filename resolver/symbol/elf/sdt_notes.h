/*
 * A USDT marker is a `nop` in the code and an ELF note that describes it. The note holds three
 * addresses (the site, .stapsdt.base and the semaphore) and three strings (provider, name and
 * operands).
 */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdint.h>

/* One site of an SDT marker. */
struct marker {
	const char *name; /* as listed: "sdt:PROVIDER:NAME" */
	const char *operands;
	uint64_t address;
	uint64_t semaphore; /* or 0 */
};

/* Appends the markers in the file's SDT notes. */
void markers_read(Elf *elf, GArray *markers, GStringChunk *strings);
