#include "arch/common/arch.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

const struct arch *arch_for_elf(unsigned elf_machine, unsigned elf_class)
{
	static const struct arch *const all[] = {&arch_x86_64, &arch_i386, &arch_arm64,
						 &arch_ppc64le};

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (all[i]->elf_machine == elf_machine && all[i]->elf_class == elf_class)
			return all[i];
	return NULL;
}

const struct arch *arch_running(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
	return &arch_ppc64le;
#else
#error "probefs runs on x86-64, arm64 and ppc64le"
#endif
}

const char *arch_register_name(const struct arch *arch, uint64_t number)
{
	return number < arch->register_count ? arch->registers[number] : NULL;
}

int arch_register_number(const struct arch *arch, const char *name)
{
	for (unsigned i = 0; i < arch->register_count; i++)
		if (g_strcmp0(arch->registers[i], name) == 0)
			return (int)i;
	return arch->register_alias(name);
}

const char *arch_register_spelling(const struct arch *arch, const char *name)
{
	int number = arch_register_number(arch, name);

	if (number != NO_REGISTER)
		return arch->registers[number];
	for (const char *const *other = arch->other_registers; *other; other++)
		if (strcmp(*other, name) == 0)
			return *other;
	return NULL;
}

unsigned arch_entry_frame_size(const struct arch *arch)
{
	return arch->link_register == NO_REGISTER ? arch->word_size : 0;
}
