/*
 * GCC at -O2, and lld or gold with --icf, fold functions whose code is the same into one. Such
 * functions are called twins here. A probe on one of them fires for the calls of all, which the
 * user must at least be told.
 *
 * identify.c gives each twin its own DIE. This file then gathers a copy's twins, those at its
 * address (twins.c) and those that GCC left elsewhere (twins_gcc.c), and the calls that are known
 * to be theirs (twin_calls.c). position/folded.c leaves those calls out.
 */
#include "resolver/site/folding/folding.h"

#include "resolver/site/folding/twin_calls.h"
#include "resolver/site/folding/twins_gcc.h"

/* A linker gives all of a program's empty functions one address. */
#define MOST_TOLD_APART 32

static bool may_be_told_apart(const struct copy *copy)
{
	const struct symbols *symbols = copy->image->symbols;
	unsigned count = 0;

	for (const struct symbol *alias = symbols_at(symbols, copy->address);
	     alias && count <= MOST_TOLD_APART; alias = symbols_next_alias(symbols, alias))
		count++;
	return !copy->image->in_kernel && copy->image->arch && image_dwarf(copy->image) &&
	       count <= MOST_TOLD_APART;
}

bool folding_keeps_apart(const struct copy *first, const struct copy *second)
{
	return !first->is_wrapper && !second->is_wrapper && are_twins(first, second) &&
	       may_be_told_apart(first);
}

static void mark_copy(struct copy *copy, bool is_second, GPtrArray *jumpers)
{
	struct folding *folding = folding_new();

	folding->is_second = is_second;
	twins_by_symbol(copy, folding);
	twins_by_dwarf(copy, folding->twins);
	gcc_twins_find(copy, folding, jumpers);
	if (folding->twins->len || folding->suspects->len || folding->aliases->len || is_second)
		copy->folding = folding;
	else
		folding_free(folding);
}

/* How many out-of-line copies from `first` on have its address. */
static size_t count_together(GArray *copies, size_t first)
{
	const struct copy *copy = copies_get(copies, first);
	size_t count = 0;

	while (first + count < copies->len && !copy[count].is_inlined &&
	       copy[count].image == copy->image && copy[count].address == copy->address)
		count++;
	return count;
}

void folding_mark(GArray *copies)
{
	for (size_t i = 0, count; i < copies->len; i += MAX(count, 1)) {
		g_autoptr(GPtrArray) jumpers = g_ptr_array_new();
		struct copy *copy = copies_get(copies, i);

		count = count_together(copies, i);
		if (copy->symbol.is_go || copy->symbol.kind >= SYMBOL_PART || copy->is_unresolved)
			continue;
		for (size_t j = 0; j < count; j++)
			mark_copy(&copy[j], j, jumpers);
		if (copy->folding && copy->folding->twins->len && may_be_told_apart(copy))
			twin_calls_find(copy, count, jumpers);
	}
}
