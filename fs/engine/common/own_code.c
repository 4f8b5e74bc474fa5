#include "fs/engine/common/own_code.h"

#include <glib.h>
#include <link.h>

#ifdef __powerpc64__
#define RETURN "blr"
#else
#define RETURN "ret"
#endif

/*
 * A hit costs many times more where the kernel steps through the instruction than where it emulates
 * it. The sites in a callee are on returns, and a compiler might begin with something else.
 */
G_GNUC_INTERNAL void only_return(void);
__asm__(".pushsection .text\n"
	".balign 4\n"
	".globl only_return\n"
	".hidden only_return\n"
	".type only_return, %function\n"
	"only_return: " RETURN "\n"
	".popsection");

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
	only_return();
}
