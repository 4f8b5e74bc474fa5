/* Twins that share an address, and what to say of any. */
#include "resolver/site/twins.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <dwarf.h>
#include <string.h>

#define MOST_CANDIDATES 64
#define MOST_NAMES 8

/* A linker gives all of a program's empty functions one address. */
#define MOST_TOLD_APART 32

static bool has_name(const struct copy *copy, const struct index_instance *instance)
{
	return strcmp(index_text(copy->image->debug->index, instance->name), copy->function) == 0;
}

/* Whether a copy's symbol could be that of the function which a candidate describes. */
static bool definition_fits(const struct copy *copy, const struct index_instance *candidate,
			    Dwarf_Die *die)
{
	const struct symbol *symbol = &copy->holder;
	const char *linkage = die_linkage_name(die);
	Dwarf_Die origin = die_origin(die);
	Dwarf_Die code = {0};

	if (copy->instance && debug_die(copy->image->debug, copy->instance, &code))
		code = die_origin(&code);
	if (code.addr == origin.addr)
		return false;
	if (linkage && is_mangled(linkage))
		return strcmp(linkage, symbol->raw) == 0 || is_same_function(linkage, symbol->raw);
	/* A header may define for inlining what is an alias in the library, as glibc's do. */
	if (candidate->address && code.addr && code.cu != origin.cu)
		return false;
	if (die_flag(die, DW_AT_external))
		return true;
	if (symbol->file)
		return same_source_file(die_unit_string(&origin, DW_AT_name), symbol->file);
	return symbol->is_local && (!code.addr || code.cu == origin.cu);
}

/* Returns whether any fits. Of overloads that have no linkage names, none is taken. */
static bool choose_source(struct copy *copy, struct index_slice candidates)
{
	const struct index_instance *end =
		candidates.first + MIN(candidates.end - candidates.first, MOST_CANDIDATES);
	void *chosen = NULL;
	Dwarf_Die die;

	for (const struct index_instance *each = candidates.first; each < end; each++) {
		if (!debug_die(copy->image->debug, each, &die) ||
		    !definition_fits(copy, each, &die) || die_origin(&die).addr == chosen)
			continue;
		copy->source = chosen ? NULL : each;
		if (chosen || die_linkage_name(&die) || die_flag(&die, DW_AT_external))
			return true;
		chosen = die_origin(&die).addr;
	}
	return chosen;
}

/* The name that a symbol was given can be another's alias; a mangled name cannot. */
static bool is_other_function(const struct copy *copy)
{
	Dwarf_Die die;

	return is_mangled(copy->holder.raw) && copy_die(copy, &die) &&
	       is_mangled(die_linkage_name(&die) ?: "");
}

static void identify(struct copy *copy)
{
	const struct debug *debug = image_dwarf(copy->image);

	if (!debug || copy->holder.is_go || copy->holder.kind >= SYMBOL_PART ||
	    (copy->instance && has_name(copy, copy->instance)))
		return;

	const struct index_name *name = index_named(debug->index, copy->function);
	struct index_slice own =
		name ? index_instances(debug->index, name) : (struct index_slice){0};
	uint64_t address;

	/* gold leaves each twin described at the address that they share. */
	for (const struct index_instance *each = own.first; each < own.end && !each->is_inlined;
	     each++) {
		if (debug_to_image(debug, each->address, &address) && address == copy->address) {
			copy->instance = each;
			return;
		}
	}
	/* Clang makes a destructor with nothing to add an alias of its base's, with one `this`. */
	if (strstr(copy->function, "::~") && copy->instance)
		return;
	copy->is_folded =
		(name && choose_source(copy, index_codeless_named(debug->index, name))) ||
		((copy->instance || !copy->image->in_kernel) && choose_source(copy, own)) ||
		is_other_function(copy);
}

struct copy copy_of_symbol(struct image *image, const struct symbol *symbol)
{
	struct copy copy = {image,
			    symbol->name,
			    symbol->address,
			    *symbol,
			    .instance = instance_at(image, symbol->address),
			    .is_unresolved = symbol->is_indirect};

	identify(&copy);
	return copy;
}

/* The assembler describes each of a function's names apart. */
static bool is_assembly(const struct copy *copy)
{
	Dwarf_Die unit;
	Dwarf_Die die;

	return copy_die(copy, &die) && dwarf_diecu(&die, &unit, NULL, NULL) &&
	       dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

static bool are_twins(const struct copy *first, const struct copy *second)
{
	const char *a = first->holder.raw;
	const char *b = second->holder.raw;

	if (strcmp(first->function, second->function) == 0 ||
	    (strcmp(a, b) != 0 && is_same_function(a, b)))
		return false;
	return (is_mangled(a) && is_mangled(b) && strcmp(a, b) != 0) ||
	       (copy_source(first) != copy_source(second) && !is_assembly(first));
}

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

void names_add(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (char *)name);
}

/* Without DWARF only the names tell a twin from an alias, such as `read` of `__libc_read`. */
static bool may_be_twins(const struct copy *first, const struct copy *second)
{
	const char *a = first->function + strspn(first->function, "_");
	const char *b = second->function + strspn(second->function, "_");

	return !first->instance && !first->image->in_kernel && !strstr(a, b) && !strstr(b, a);
}

static void add_aliases(const struct copy *copy, struct folding *folding)
{
	const struct symbols *symbols = copy->image->symbols;
	unsigned count = 0;

	for (const struct symbol *alias = symbols_at(symbols, copy->address);
	     alias && alias->address == copy->address && count++ < MOST_CANDIDATES;
	     alias = symbols_next_alias(symbols, alias)) {
		if (strcmp(alias->name, copy->holder.name) == 0 ||
		    alias->obstacle == OBSTACLE_LABEL)
			continue;

		struct copy other = copy_of_symbol(copy->image, alias);
		if (are_twins(copy, &other))
			names_add(folding->twins, other.function);
		else if (may_be_twins(copy, &other))
			names_add(folding->aliases, other.function);
	}
}

/* gold drops the symbol of a static function that it folds. */
void twins_described_at(const struct copy *copy, GPtrArray *twins)
{
	g_autoptr(GPtrArray) instances = g_ptr_array_new();
	struct copy other = *copy;

	if (!copy->instance)
		return;
	index_starting_at(copy->image->debug->index, copy->instance->address, instances);
	other.source = NULL;
	other.is_folded = false;
	for (size_t i = 0; i < MIN(instances->len, MOST_CANDIDATES); i++) {
		other.instance = instances->pdata[i];
		other.function = index_text(copy->image->debug->index, other.instance->name);
		if (other.instance->name != copy->instance->name && are_twins(copy, &other))
			names_add(twins, other.function);
	}
}

static struct folding *folding_new(void)
{
	struct folding *folding = g_new0(struct folding, 1);

	folding->twins = g_ptr_array_new();
	folding->suspects = g_ptr_array_new();
	folding->aliases = g_ptr_array_new();
	folding->calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return folding;
}

void folding_free(struct folding *folding)
{
	g_ptr_array_unref(folding->twins);
	g_ptr_array_unref(folding->suspects);
	g_ptr_array_unref(folding->aliases);
	g_array_unref(folding->calls);
	g_free(folding);
}

static void mark_copy(struct copy *copy, bool is_second, GPtrArray *jumpers)
{
	struct folding *folding = folding_new();

	folding->is_second = is_second;
	add_aliases(copy, folding);
	twins_described_at(copy, folding->twins);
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
		if (copy->holder.is_go || copy->holder.kind >= SYMBOL_PART || copy->is_unresolved)
			continue;
		for (size_t j = 0; j < count; j++)
			mark_copy(&copy[j], j, jumpers);
		if (copy->folding && copy->folding->twins->len && may_be_told_apart(copy))
			twin_calls_find(copy, count, jumpers);
	}
}

char *folding_names(const GPtrArray *names)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(names->len, MOST_NAMES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
	if (names->len > MOST_NAMES)
		g_string_append(text, " and more");
	return g_string_free(text, FALSE);
}

static void note_twins(struct survey *survey, const struct copy *copy, bool tells_calls)
{
	const struct folding *folding = copy->folding;
	g_autofree char *twins = folding_names(folding->twins);
	unsigned told = tells_calls ? folding->calls->len : 0;

	if (folding->is_second)
		survey_note(survey,
			    "%s was folded with %s; it gets the calls from %u places that DWARF "
			    "says are its own, and any others count for a twin",
			    copy->function, twins, told);
	else if (folding->only_jumps)
		survey_note(
			survey,
			"%s was folded into %s and only jumps there; GCC may have sent calls from "
			"its own source file straight there, and those are not seen",
			copy->function, twins);
	else if (told)
		survey_note(
			survey,
			"%s was folded with %s; the calls from %u %s known to be a twin's and are "
			"left out, but any others count here too, such as through a pointer",
			copy->function, twins, told, told == 1 ? "place are" : "places are");
	else
		survey_note(survey, "%s was folded with %s, whose calls count here too",
			    copy->function, twins);
}

void folding_review(struct survey *survey, const struct copy *copy, size_t first, bool shows_caller)
{
	const struct folding *folding = copy->folding;
	bool tells_calls = shows_caller && twin_calls_leave_out(survey->positions, first, folding);
	g_autofree char *suspects = folding_names(folding->suspects);
	g_autofree char *aliases = folding_names(folding->aliases);

	if (folding->is_second && !tells_calls)
		g_array_set_size(survey->positions, first);
	if (folding->twins->len)
		note_twins(survey, copy, tells_calls);
	if (folding->suspects->len)
		survey_note(survey,
			    "%s may have been folded with %s: GCC does not record that, and would "
			    "have mixed their calls",
			    copy->function, suspects);
	if (folding->aliases->len)
		survey_note(survey,
			    "%s has the address of %s, whose calls count here too; only debug "
			    "information tells an alias from a folded function",
			    copy->function, aliases);
}
