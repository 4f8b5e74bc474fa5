/*
 * Symbols and DWARF give an address for every global variable, but a per-CPU or thread-local one is
 * not there, and the kernel frees its init data. Reading that address would show a wrong value, so
 * each variable is classed first.
 */
#pragma once

#include <libelf.h>
#include <stdint.h>

enum storage {
	STORAGE_STATIC,	   /* it is */
	STORAGE_PER_CPU,   /* the address is a template's, or an offset from each CPU's base */
	STORAGE_THREAD,	   /* the same for threads */
	STORAGE_IMPORTED,  /* thread-local and another file's, so the address means nothing */
	STORAGE_INIT,	   /* the kernel has given that memory back */
	STORAGE_AMBIGUOUS, /* the address is one of several */
};

/* Why it is `?` where only its address is known; NULL for STORAGE_STATIC. */
const char *storage_text(enum storage storage);

/* Of what is at a link address in the file of a kernel or a module. */
enum storage storage_in_kernel_file(Elf *elf, uint64_t address);
