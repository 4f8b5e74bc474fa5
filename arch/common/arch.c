#include "arch/common/arch.h"

#include <glib.h>
#include <string.h>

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
