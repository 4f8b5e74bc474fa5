/*
 * GCC folds functions within a unit, and the twins need not end up at one address. The symbol of
 * the one that it drops becomes an alias of the other, a jump to it, or a copy of it if it is
 * short. If GCC then clones the other (f.isra.0), the symbol goes altogether. All that DWARF keeps
 * is a definition without code, just as for a function that was never needed.
 *
 * So this pairs such definitions with the functions of their unit. A function that only jumps to
 * another is taken for its twin. One that merely has the same types of result, parameters and
 * locals is reported as a suspect.
 */
#include "resolver/site/folding/twins_gcc.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/preamble.h"
#include "resolver/site/copy/outer_function.h"
#include "resolver/site/folding/identify.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

static void add_type(GPtrArray *types, Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Die type = {0};

	dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &found), &type);
	g_ptr_array_add(types, type.addr);
}

static void add_variable_types(GPtrArray *types, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die child;

	for_each_child (&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable)
			add_type(types, &child);
		else if (tag == DW_TAG_lexical_block && depth < DEEPEST_DIE)
			add_variable_types(types, &child, depth + 1);
	}
}

static GPtrArray *types_of(Dwarf_Die *function)
{
	GPtrArray *types = g_ptr_array_new();
	Dwarf_Die origin = die_origin(function);

	add_type(types, &origin);
	add_variable_types(types, &origin, 0);
	return types;
}

/* Whether they have the same types of result, parameters and locals. */
static bool are_alike(Dwarf_Die *first, Dwarf_Die *second)
{
	g_autoptr(GPtrArray) a = types_of(first);
	g_autoptr(GPtrArray) b = types_of(second);

	return a->len == b->len && memcmp(a->pdata, b->pdata, a->len * sizeof(*a->pdata)) == 0;
}

/* Whether GCC dropped the definition's code. A linker would have left the address attributes. */
static bool left_by_gcc(struct image *image, const struct index_instance *definition,
			Dwarf_Die *die)
{
	return definition && !definition->address && debug_die(image->debug, definition, die) &&
	       !dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges) &&
	       die_is_by_gcc(die);
}

static bool is_lost(const struct image *image, uint32_t name)
{
	const struct index *index = image->debug->index;

	return !index->names[name].count && !symbols_named(image->symbols, index_text(index, name));
}

/* The out-of-line copies in a unit, as struct copy. */
static GArray *copies_in(struct image *image, uint32_t unit)
{
	const struct index *index = image->debug->index;
	GArray *copies = g_array_new(FALSE, FALSE, sizeof(struct copy));

	for (uint32_t i = 0; i < index->range_count; i++) {
		const struct index_instance *instance =
			&index->instances[index->ranges[i].instance];
		struct copy copy = {image, index_text(index, instance->name), .instance = instance};

		if (instance->unit != unit || instance->address != index->ranges[i].start ||
		    !debug_to_image(image->debug, instance->address, &copy.address))
			continue;
		copy.address = start_with_padding(image, copy.address);
		if (enclosing_symbol(image, copy.address, copy.function, &copy.symbol))
			g_array_append_val(copies, copy);
	}
	return copies;
}

/* The symbol that a copy does nothing but jump to, or NULL. */
static const struct symbol *jump_target(const struct copy *copy)
{
	owned(outer_function) outer = NULL;
	uint64_t start = past_preamble(copy->image, copy_entry(copy));
	const struct flow *flow = copy->symbol.size <= LONGEST_PREAMBLE
					  ? outer_function_of(copy, &outer)->flow
					  : NULL;
	int insn = flow ? flow_find(flow, start) : -1;

	return insn >= 0 && flow->insns[insn].transfer == TRANSFER_JUMP && flow_leaves(flow, insn)
		       ? symbols_at(copy->image->symbols, flow->insns[insn].target)
		       : NULL;
}

/*
 * The twin that a folded function jumps to, or NULL. If another function of the unit is the same
 * jump, this one may be a copy of that instead.
 */
static const struct symbol *twin_jumped_to(const struct copy *copy, Dwarf_Die *definition)
{
	struct image *image = copy->image;
	const struct symbol *target = jump_target(copy);
	const struct index_instance *instance =
		target ? enclosing_instance(image, target->address) : NULL;
	Dwarf_Die die;

	if (!instance || !debug_die(image->debug, instance, &die) ||
	    die_origin(&die).cu != definition->cu)
		return NULL;

	g_autoptr(GArray) others = copies_in(image, instance->unit);
	for (size_t i = 0; i < others->len; i++)
		if (jump_target(copies_get(others, i)) == target)
			return NULL;
	return target;
}

/* The copies in a definition's unit that it may have been folded into, as struct copy. */
static GArray *alike_copies(struct image *image, const struct index_instance *definition,
			    Dwarf_Die *die)
{
	GArray *copies = copies_in(image, definition->unit);
	Dwarf_Die other;

	for (size_t i = copies->len; i--;)
		if (!copy_die(copies_get(copies, i), &other) || !are_alike(die, &other) ||
		    copies_get(copies, i)->instance->name == definition->name)
			g_array_remove_index(copies, i);
	return copies;
}

void gcc_find_lost(struct image *image, const struct index_name *name, GArray *copies)
{
	const struct index *index = image->debug->index;
	struct index_slice definitions = index_codeless_named(index, name);
	const char *twin = NULL;
	Dwarf_Die die;

	/* Its configuration leaves a kernel with too many definitions that were never needed. */
	if (image->in_kernel || definitions.end - definitions.first != 1 ||
	    !is_lost(image, definitions.first->name) ||
	    !left_by_gcc(image, definitions.first, &die))
		return;

	g_autoptr(GArray) alike = alike_copies(image, definitions.first, &die);
	for (size_t i = 0; i < alike->len; i++) {
		struct copy copy = *copies_get(alike, i);

		if (copy.symbol.kind != SYMBOL_CLONE)
			continue;
		if (twin && strcmp(twin, copy.function) != 0) {
			g_array_set_size(copies, 0);
			return;
		}
		twin = copy.function;
		copy.function = index_text(index, definitions.first->name);
		copy.definition = definitions.first;
		copy.is_folded = true;
		g_array_append_val(copies, copy);
	}
}

/* For a function that GCC dropped, finds the twin that it kept. */
static void find_kept(const struct copy *copy, Dwarf_Die *definition, struct folding *folding)
{
	if (copy->instance) {
		if (strcmp(copy->symbol.name, copy->function) != 0)
			folding_add_name(folding->suspects, copy->symbol.name);
		return;
	}

	const struct symbol *target = twin_jumped_to(copy, definition);
	if (target) {
		folding_add_name(folding->twins, target->name);
		folding->only_jumps = true;
		return;
	}

	g_autoptr(GArray) alike = alike_copies(copy->image, copy->definition, definition);
	for (size_t i = 0; i < alike->len; i++)
		if (copies_get(alike, i)->symbol.size == copy->symbol.size)
			folding_add_name(folding->suspects, copies_get(alike, i)->function);
}

static void consider(const struct copy *copy, Dwarf_Die *own,
		     const struct index_instance *definition, struct folding *folding,
		     GPtrArray *jumpers)
{
	struct image *image = copy->image;
	const char *name = index_text(image->debug->index, definition->name);
	bool is_suspect = copy->symbol.kind == SYMBOL_CLONE && is_lost(image, definition->name);
	Dwarf_Die die;

	if (strcmp(name, copy->function) == 0 || !left_by_gcc(image, definition, &die))
		return;
	for (const struct symbol *symbol = symbols_named(image->symbols, name); symbol;
	     symbol = symbol->next) {
		struct copy other = copy_of_symbol(image, symbol);

		if (other.instance || !other.definition ||
		    other.definition->die != definition->die ||
		    other.definition->unit != definition->unit)
			continue;

		const struct symbol *target = twin_jumped_to(&other, &die);
		if (target && target->address == copy->address) {
			folding_add_name(folding->twins, name);
			g_ptr_array_add(jumpers, (struct symbol *)symbol);
		}
		is_suspect |= !target && symbol->size == copy->symbol.size;
	}
	if (is_suspect && are_alike(own, &die))
		folding_add_name(folding->suspects, name);
}

void gcc_twins_find(const struct copy *copy, struct folding *folding, GPtrArray *jumpers)
{
	struct debug *debug = copy->image->debug;
	Dwarf_Die definition;
	Dwarf_Die unit;
	Dwarf_Die die;

	if (copy->is_wrapper)
		return;
	if (left_by_gcc(copy->image, copy->definition, &definition))
		find_kept(copy, &definition, folding);
	if (!copy->instance || !debug_die(debug, copy->instance, &die) || !die_is_by_gcc(&die))
		return;

	/* After link-time optimisation the definitions are in another unit than the code. */
	Dwarf_Die origin = die_origin(&die);
	struct index_slice near = index_codeless_in(
		debug->index, origin.cu != die.cu && dwarf_diecu(&origin, &unit, NULL, NULL)
				      ? dwarf_dieoffset(&unit)
				      : copy->instance->unit);

	for (const struct index_instance *each = near.first; each < near.end; each++)
		consider(copy, &die, each, folding, jumpers);
}
