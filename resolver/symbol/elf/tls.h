/* What an ELF file says about where its code finds thread-local variables. */
#pragma once

#include "arch/common/tls_abi.h"
#include "resolver/symbol/elf/symbols.h"

#include <gelf.h>
#include <glib.h>

/* A place in the GOT that the loader fills. */
struct tls_slot {
	enum tls_model model;
	uint64_t address;
	char *import;	 /* the variable's name, if another file defines it; else NULL */
	bool is_symbol;	 /* the loader chooses the definition, which may be another file's */
	uint64_t offset; /* in this file's block, of the place that the slot leads to */
};

struct tls_layout {
	GElf_Phdr segment; /* all zeros if the file defines no such variable */
	bool is_executable;
	bool needs_glibc;
	GArray *slots;		  /* struct tls_slot */
	GPtrArray *first_symbols; /* char: the names of those at offset 0 */
};

struct tls_layout *tls_layout_read(int file, const struct symbols *symbols,
				   const struct tls_abi *abi);
void tls_layout_free(struct tls_layout *layout);
