/*
 * Decodes every function of an image once, and keeps the calls and jumps that go to a static one.
 *
 * references.c has a pass of its own because it answers another question. It proves that there is
 * no other caller, so it must also search all the data, and it keeps only what leads to a
 * function's start. This keeps jumps into the middle too, as from a .cold fragment.
 */
#include "resolver/site/code/local_calls.h"

struct machine_code symbol_code(struct image *image, const struct symbol *function, uint8_t **bytes)
{
	*bytes = g_try_malloc(function->size);
	if (!*bytes || !image->ops->read_code(image, function->address, function->size, *bytes))
		return (struct machine_code){0};
	return (struct machine_code){*bytes, function->size, function->address};
}

static bool is_within(const struct symbol *function, uint64_t address)
{
	return address - function->address < function->size;
}

static void add_calls(struct image *image, const struct symbol *caller)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction insn;

	for (struct machine_code code = symbol_code(image, caller, &bytes);
	     code.size && image->arch->code->decode(code, &insn);
	     code = code_after(code, insn.size)) {
		const struct symbol *callee = insn.target && !is_within(caller, insn.target)
						      ? symbols_at(image->symbols, insn.target)
						      : NULL;

		if (callee && callee->is_local)
			g_array_append_vals(image->local_calls,
					    &(struct local_call){
						    callee->address, insn.address,
						    insn.transfer == TRANSFER_CALL ? insn.size : 0},
					    1);
	}
}

static int compare_targets(const struct local_call *first, const struct local_call *second)
{
	return (first->target > second->target) - (first->target < second->target);
}

static GArray *local_calls(struct image *image)
{
	const struct symbols *symbols = image->symbols;

	if (image->local_calls)
		return image->local_calls;
	image->local_calls = g_array_new(FALSE, FALSE, sizeof(struct local_call));
	for (size_t i = 0; i < symbols->functions->len; i++)
		if (!i || symbols_get(symbols, i - 1)->address != symbols_get(symbols, i)->address)
			add_calls(image, symbols_get(symbols, i));
	g_array_sort(image->local_calls, (GCompareFunc)compare_targets);
	return image->local_calls;
}

const struct local_call *local_calls_to(struct image *image, const struct symbol *function,
					size_t *count)
{
	GArray *all = local_calls(image);
	const struct local_call *calls = (const struct local_call *)all->data;
	struct local_call key = {.target = function->address};
	unsigned first;

	*count = 0;
	if (!g_array_binary_search(all, &key, (GCompareFunc)compare_targets, &first))
		return NULL;
	while (first && calls[first - 1].target == key.target)
		first--;
	while (first + *count < all->len && calls[first + *count].target == key.target)
		++*count;
	return &calls[first];
}
