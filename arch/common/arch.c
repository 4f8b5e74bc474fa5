#include "arch/common/arch.h"

#include <glib.h>
#include <string.h>

int arch_dwarf_register(const struct arch *arch, uint64_t number)
{
	return number < arch->register_count && arch->registers[number] ? (int)number : NO_REGISTER;
}

const char *arch_register_name(const struct arch *arch, uint64_t number)
{
	if (number < arch->register_count)
		return arch->registers[number];
	for (unsigned i = 0; arch->other_registers[i]; i++)
		if (number == arch->register_count + i)
			return arch->other_registers[i];
	return NULL;
}

int arch_register_number(const struct arch *arch, const char *name)
{
	for (unsigned i = 0; i < arch->register_count; i++)
		if (g_strcmp0(arch->registers[i], name) == 0)
			return (int)i;
	return arch->register_alias(name);
}

int arch_any_register(const struct arch *arch, const char *name)
{
	for (unsigned i = 0; arch->other_registers[i]; i++)
		if (strcmp(arch->other_registers[i], name) == 0)
			return (int)(arch->register_count + i);
	return arch_register_number(arch, name);
}

unsigned arch_register_offset(const struct arch *arch, uint64_t number)
{
	const char *name = arch_register_name(arch, number);

	for (unsigned i = 0; arch->kernel->pt_regs[i]; i++)
		if (g_strcmp0(arch->kernel->pt_regs[i], name) == 0)
			return i * arch->kernel->word_size;
	g_assert_not_reached();
}

unsigned arch_entry_frame_size(const struct arch *arch)
{
	return arch->link_register == NO_REGISTER ? arch->word_size : 0;
}
