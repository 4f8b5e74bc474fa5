#include "fs/engine/common/own_code.h"

#include <glib.h>
#include <link.h>

G_GNUC_NO_INLINE static void only_return(void)
{
	__asm__ volatile("");
}

/* The first object is the program itself. */
static int find_offset(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size, void *offset)
{
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uint64_t within = (uintptr_t)only_return - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz)
			*(uint64_t *)offset = segment->p_offset + within;
	}
	return 1;
}

uint64_t own_code_offset(void)
{
	uint64_t offset = 0;

	dl_iterate_phdr(find_offset, &offset);
	return offset;
}

void own_code_call(void)
{
	void (*volatile function)(void) = only_return; /* so that it arrives at the symbol */

	function();
}
