#include "resolver/symbol/elf/storage.h"

#include "resolver/symbol/elf/sections.h"

const char *storage_text(enum storage storage)
{
	static const char *const texts[] = {
		[STORAGE_STATIC] = NULL,
		[STORAGE_PER_CPU] =
			"it is per-CPU, and kallsyms does not show where this CPU's copy is",
		[STORAGE_THREAD] = "it is thread-local",
		[STORAGE_IMPORTED] = "it is thread-local",
		[STORAGE_INIT] = "it is init data, which the kernel has freed",
		[STORAGE_AMBIGUOUS] = ("several variables have that name, and nothing shows which "
				       "this code means; build the program with -g"),
	};

	return texts[storage];
}

enum storage storage_in_kernel_file(Elf *elf, uint64_t address)
{
	if (elf_section_holds(elf, ".data..percpu", address))
		return STORAGE_PER_CPU;
	if (elf_section_holds(elf, ".init.data", address) ||
	    elf_section_holds(elf, ".init.rodata", address))
		return STORAGE_INIT;
	return STORAGE_STATIC;
}
