/*
 * The symbol of an IFUNC, such as glibc's memcpy, is not the function but a resolver, which the
 * loader calls once to choose an implementation for the CPU. A probe there would see none of the
 * calls. The choice is not known from the file, so every function whose address the resolver's code
 * computes is probed.
 */
#include "resolver/site/code/ifunc.h"

#include "arch/common/code.h"
#include "resolver/site/code/linkage.h"
#include "resolver/symbol/program.h"

#define LONGEST_RESOLVER 4096
#define MOST_IMPLEMENTATIONS 64

/* To give an IFUNC one address, lld makes its symbol a plain function at a stub in .iplt. */
static const struct symbol *resolver_behind(struct image *image, const struct symbol *stub)
{
	const struct program *program = image_program(image);

	if (stub->address - program->iplt_start >= program->iplt_size)
		return NULL;

	owned(linkage) linkage = linkage_new(image);
	const struct plt_target *target = linkage_follow(linkage, stub->address);
	const struct symbol *resolver =
		target && target->is_resolver ? symbols_at(image->symbols, target->address) : NULL;

	return resolver && resolver->address == target->address ? resolver : NULL;
}

/* A resolver chooses among addresses that its code spells out. */
GArray *ifunc_implementations(struct image *image, const struct symbol *symbol)
{
	const struct program *program = image_program(image);

	if (!program || !image->arch)
		return NULL;

	const struct symbol *resolver =
		symbol->is_indirect ? symbol : resolver_behind(image, symbol);
	uint8_t bytes[LONGEST_RESOLVER];
	uint64_t found[MOST_IMPLEMENTATIONS];

	if (!resolver || resolver->size > sizeof(bytes) ||
	    !image->ops->read_code(image, resolver->address, resolver->size, bytes))
		return NULL;

	g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	size_t count = image->arch->code->references(
		(struct machine_code){bytes, resolver->size, resolver->address}, found,
		G_N_ELEMENTS(found));

	for (size_t i = 0; i < count; i++) {
		const struct symbol *chosen = symbols_at(image->symbols, found[i]);

		if (chosen ? chosen->address == found[i] && !chosen->is_indirect
			   : found[i] - program->text_start < program->text_size)
			g_array_append_val(addresses, found[i]);
	}
	return addresses->len ? g_steal_pointer(&addresses) : NULL;
}
