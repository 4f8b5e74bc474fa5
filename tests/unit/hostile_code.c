#include "tests/unit/hostile_code.h"

#include "resolver/common/owned.h"
#include "resolver/unwind/unwind_read.h"
#include "resolver/unwind/unwind_table.h"

#include <gelf.h>
#include <sys/mman.h>

/* .eh_frame_hdr, which says that .eh_frame comes next and does not count its functions. */
#define FRAME_HEADER "\x01\x1b\xff\xff\x04\0\0"

/* One segment, which is the whole file. */
#define WRITE_HEADERS(file, bits, machine, size)                                                   \
	do {                                                                                       \
		struct {                                                                           \
			Elf##bits##_Ehdr header;                                                   \
			Elf##bits##_Phdr segments[2];                                              \
			char frame_header[sizeof(FRAME_HEADER)];                                   \
		} all = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits,          \
				      ELFDATA2LSB, EV_CURRENT},                                    \
			  .e_type = ET_EXEC,                                                       \
			  .e_machine = (machine),                                                  \
			  .e_version = EV_CURRENT,                                                 \
			  .e_entry = sizeof(all) + (size) / 2,                                     \
			  .e_phoff = sizeof(all.header),                                           \
			  .e_phentsize = sizeof(*all.segments),                                    \
			  .e_phnum = 2},                                                           \
			 {{.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = sizeof(all) + (size)},  \
			  {.p_type = PT_GNU_EH_FRAME,                                              \
			   .p_vaddr = sizeof(all) - sizeof(FRAME_HEADER)}},                        \
			 FRAME_HEADER};                                                            \
		g_assert_true(write(file, &all, sizeof(all)) == sizeof(all));                      \
	} while (0)

void feed_unwind(const char *text, size_t size)
{
	static const uint16_t machines[] = {EM_X86_64, EM_386, EM_AARCH64, EM_PPC64};
	static struct progress progress;
	uint16_t machine = machines[(uint8_t)*text % G_N_ELEMENTS(machines)];
	owned_fd file = memfd_create("program", MFD_CLOEXEC);
	g_autofree char *bytes = g_memdup2(text, size + 1);

	for (size_t i = 0; i < size; i++)
		if (bytes[i] == '~')
			bytes[i] = '\0';
	elf_version(EV_CURRENT);
	if (machine == EM_386)
		WRITE_HEADERS(file, 32, machine, size);
	else
		WRITE_HEADERS(file, 64, machine, size);
	g_assert_true(write(file, bytes + 1, size) == (ssize_t)size);

	g_autoptr(GBytes) table = unwind_read(&(struct resolver_options){.progress = &progress},
					      file, "program", NULL, NULL);
	g_assert_true(table && unwind_table_is_sound(table));
}
