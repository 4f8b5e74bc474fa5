#include "arch/machines.h"

#include <glib.h>

static const struct arch *const all[] = {&arch_x86_64, &arch_i386, &arch_arm64, &arch_ppc64le};

const struct arch *arch_for_elf(unsigned elf_machine, unsigned elf_class)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (all[i]->elf_machine == elf_machine && all[i]->elf_class == elf_class)
			return all[i];
	return NULL;
}

const struct arch *arch_running_with(unsigned word_size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (all[i]->kernel == arch_running() && all[i]->word_size == word_size)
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
