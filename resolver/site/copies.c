/*
 * A name in the tree can be a function's listed name, its source name, a raw symbol, a glob, or
 * any of those narrowed by `@` and a file, module, version or address. This finds every copy
 * (copy/copy.h) that it means.
 *
 * The symbol tables give the out-of-line copies and the DWARF index gives the inlined ones. The two
 * are joined by address as well as by name, since an alias is often unknown to DWARF. Then the
 * wrappers are added, repeats are dropped, and the copies are marked for how they relate to each
 * other (copy/forwarding.c, folding/folding.c).
 */
#include "resolver/site/copies.h"

#include "resolver/common/nearest.h"
#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/ifunc.h"
#include "resolver/site/copy/forwarding.h"
#include "resolver/site/copy/wrappers.h"
#include "resolver/site/folding/folding.h"
#include "resolver/site/folding/identify.h"
#include "resolver/site/folding/twins_gcc.h"
#include "resolver/site/instance_names.h"
#include "resolver/symbol/dwarf/die.h"

#include <fnmatch.h>
#include <string.h>

/* In an index this small, `@FILE` looks at every function, and so finds those in headers too. */
#define FEW_INSTANCES 20000

struct selection {
	GArray *copies;
	const char *qualifier; /* or NULL */
	bool one_is_enough;
	bool is_too_many;    /* for any plan, so the rest need not be found */
	struct image *image; /* the one being searched */
	struct debug *debug; /* its DWARF, or NULL */
};

/* What a symbol says of the function that is wanted, to tell it from others of the same name. */
struct function_key {
	const char *linkage_name;
	unsigned line;
};

static bool is_glob(const char *name)
{
	return strpbrk(name, "*?[");
}

static bool is_done(const struct selection *selection)
{
	return selection->is_too_many || (selection->one_is_enough && selection->copies->len);
}

static void add(struct selection *selection, struct copy copy, const struct symbol *named)
{
	copy.image = selection->image;
	if (!is_done(selection) &&
	    (!selection->qualifier || copy_matches(&copy, named, selection->qualifier)))
		g_array_append_val(selection->copies, copy);
}

static bool has_key(struct debug *debug, const struct index_instance *instance,
		    const struct function_key *key)
{
	Dwarf_Die die;

	if (!key)
		return true;
	if (!debug_die(debug, instance, &die))
		return false;
	if (key->linkage_name)
		return g_strcmp0(die_linkage_name(&die), key->linkage_name) == 0;
	return die_line(&die) == key->line;
}

static void add_instance(struct selection *selection, const struct index_instance *instance,
			 const char *function)
{
	struct copy copy = {
		.function = function,
		.instance = instance,
		.is_inlined = instance->is_inlined,
	};

	/* Go describes the wrapper between its calling conventions under the function's name. */
	if (instance->is_wrapper)
		return;
	if (debug_to_image(selection->debug, instance->address, &copy.address)) {
		if (!copy.is_inlined)
			copy.address = start_with_padding(selection->image, copy.address);
		enclosing_symbol(selection->image, copy.address, function, &copy.symbol);
	} else {
		copy.address = instance->address;
		copy.symbol = (struct symbol){.address = copy.address,
					      .raw = function,
					      .name = function,
					      .obstacle = OBSTACLE_INIT};
	}
	add(selection, copy, NULL);
}

static void add_instances(struct selection *selection, const struct index_name *name,
			  const char *function, const struct function_key *key)
{
	for (uint32_t i = 0; name && i < name->count && !is_done(selection); i++) {
		const struct index_instance *instance =
			&selection->debug->index->instances[name->first + i];

		if ((instance->is_inlined || !key || !key->linkage_name) &&
		    has_key(selection->debug, instance, key))
			add_instance(selection, instance, function);
	}
}

static const struct index_name *indexed(const struct selection *selection, const char *name)
{
	return selection->debug ? index_named(selection->debug->index, name) : NULL;
}

/*
 * Adds the other copies of a symbol's function, where DWARF has it under another name or where a
 * raw name picks one overload.
 */
static void add_related(struct selection *selection, const struct copy *copy, bool by_raw_name)
{
	const struct index *index = selection->debug->index;
	const struct index_name *name = &index->names[copy->instance->name];
	bool is_alias = strcmp(index_text(index, copy->instance->name), copy->function) != 0;
	Dwarf_Die die;

	if (name->count == 1 || copy->symbol.kind != SYMBOL_WHOLE || (!is_alias && !by_raw_name) ||
	    !debug_die(selection->debug, copy->instance, &die))
		return;

	/*
	 * If the name has copies of its own, the linker folded it into an unrelated function. Go's
	 * function table may have one name for all the instances of a generic function.
	 */
	if (is_alias && (indexed(selection, copy->function) || die_is_from_go_table(&die)))
		return;

	struct function_key key = {by_raw_name ? die_linkage_name(&die) : NULL, die_line(&die)};
	add_instances(selection, name, copy->function, &key);
}

static bool add_implementations(struct selection *selection, const struct symbol *resolver)
{
	g_autoptr(GArray) addresses = ifunc_implementations(selection->image, resolver);

	for (size_t i = 0; addresses && i < addresses->len; i++) {
		struct copy copy = {.function = resolver->name,
				    .address = g_array_index(addresses, uint64_t, i)};

		enclosing_symbol(selection->image, copy.address, resolver->name, &copy.symbol);
		copy.instance = enclosing_instance(selection->image, copy.address);
		add(selection, copy, resolver);
	}
	return addresses;
}

static void add_symbol(struct selection *selection, const struct symbol *symbol, bool by_raw_name)
{
	struct copy copy = copy_of_symbol(selection->image, symbol);

	if (add_implementations(selection, symbol))
		return;
	add(selection, copy, symbol);
	if (selection->debug && copy.instance && !copy.instance->is_wrapper && !copy.is_folded &&
	    !symbol->is_indirect)
		add_related(selection, &copy, by_raw_name);
}

static void add_lost(struct selection *selection, const struct index_name *name)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct copy));

	gcc_find_lost(selection->image, name, copies);
	for (size_t i = 0; i < copies->len; i++)
		add(selection, *copies_get(copies, i), NULL);
}

static void add_listed(struct selection *selection, const char *name)
{
	const struct symbol *first = symbols_named(selection->image->symbols, name);
	const struct index_name *found = indexed(selection, name);

	for (const struct symbol *symbol = first; symbol; symbol = symbol->next)
		add_symbol(selection, symbol, false);
	if (found)
		add_instances(
			selection, found,
			index_text(selection->debug->index, found - selection->debug->index->names),
			NULL);
	if (found)
		add_lost(selection, found);
}

static void add_generic(struct selection *selection, const char *name)
{
	g_autoptr(GPtrArray) names =
		is_done(selection) ? NULL : instance_names(selection->image, name);

	for (size_t i = 0; names && i < names->len; i++)
		add_listed(selection, names->pdata[i]);
}

static void add_named(struct selection *selection, const char *name)
{
	g_autofree char *listed = symbols_listed_name(name);

	add_listed(selection, name);
	add_generic(selection, name);
	if (strcmp(listed, name) == 0)
		return;
	for (const struct symbol *symbol = symbols_named(selection->image->symbols, listed); symbol;
	     symbol = symbol->next)
		if (strcmp(symbol->raw, name) == 0)
			add_symbol(selection, symbol, true);
}

static bool glob_matches(const char *glob, size_t literal, const char *name)
{
	return strncmp(glob, name, literal) == 0 && fnmatch(glob, name, 0) == 0;
}

static void add_matching(struct selection *selection, const char *glob)
{
	const struct symbols *symbols = selection->image->symbols;
	const struct index *index = selection->debug ? selection->debug->index : NULL;
	size_t literal = strcspn(glob, "*?[\\");
	const struct symbol *counted = NULL;
	unsigned sites = 0;

	for (size_t i = 0; i < symbols->functions->len && !is_done(selection); i++) {
		const struct symbol *symbol = symbols_get(symbols, i);

		if (!glob_matches(glob, literal, symbol->name))
			continue;
		add_symbol(selection, symbol, false);
		if (selection->qualifier || symbol->obstacle || symbol->is_indirect ||
		    symbol->kind >= SYMBOL_PART || (counted && counted->address == symbol->address))
			continue;
		counted = symbol;
		selection->is_too_many = ++sites > selection->image->options->max_sites;
	}
	for (uint32_t i = 0; index && i < index->name_count && !is_done(selection); i++)
		if (glob_matches(glob, literal, index_text(index, i)))
			add_instances(selection, &index->names[i], index_text(index, i), NULL);
}

/* Asking every function of a kernel for its file would parse every line table. */
static void add_source_file(struct selection *selection)
{
	const struct symbols *symbols = selection->image->symbols;
	Dwarf *dwarf = selection->debug ? debug_dwarf(selection->debug) : NULL;

	if (!dwarf) {
		for (size_t i = 0; i < symbols->functions->len; i++)
			add_symbol(selection, symbols_get(symbols, i), false);
		return;
	}

	const struct index *index = selection->debug->index;
	g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
	g_autofree char *file = g_uri_unescape_string(selection->qualifier, NULL);
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
		Dwarf_Off offset = dwarf_dieoffset(&unit);

		if (unit.addr && split_unit(&unit, selection->debug->folder) &&
		    same_source_file(dwarf_diename(&unit), file))
			g_hash_table_add(units, GSIZE_TO_POINTER(offset));
	}
	for (uint32_t i = 0; i < index->instance_count && !is_done(selection); i++) {
		const struct index_instance *instance = &index->instances[i];

		if (index->instance_count < FEW_INSTANCES ||
		    g_hash_table_contains(units, GUINT_TO_POINTER(instance->unit)))
			add_instance(selection, instance, index_text(index, instance->name));
	}
}

/* Of the copies from `first` on. */
static void add_wrappers(struct selection *selection, size_t first)
{
	g_autoptr(GArray) wrappers = g_array_new(FALSE, FALSE, sizeof(struct copy));

	for (size_t i = first; i < selection->copies->len && !is_done(selection); i++)
		wrappers_find(copies_get(selection->copies, i), wrappers);
	for (size_t i = 0; i < wrappers->len; i++)
		add(selection, *copies_get(wrappers, i), &copies_get(wrappers, i)->symbol);
}

static void search_images(struct selection *selection, GPtrArray *images, const char *name,
			  bool as_glob)
{
	for (size_t i = 0; i < images->len && !is_done(selection); i++) {
		size_t first = selection->copies->len;

		selection->image = images->pdata[i];
		selection->debug = image_dwarf(selection->image);
		if (as_glob)
			add_matching(selection, name);
		else if (*name)
			add_named(selection, name);
		else if (selection->qualifier)
			add_source_file(selection);
		add_wrappers(selection, first);
	}
}

static void suggest_from(struct image *image, struct nearest *nearest)
{
	const struct debug *debug = image_dwarf(image);

	for (size_t i = 0; i < image->symbols->functions->len; i++)
		nearest_offer(nearest, symbols_get(image->symbols, i)->name);
	for (uint32_t i = 0; debug && i < debug->index->name_count; i++)
		if (debug->index->names[i].count)
			nearest_offer(nearest, index_text(debug->index, i));
}

static bool refuse_unknown(GPtrArray *images, const char *name, GError **error)
{
	struct image *first = images->pdata[0];
	g_autofree char *source = image_source(first);
	struct nearest nearest;

	nearest_begin(&nearest, name);
	for (size_t i = 0; i < images->len; i++)
		suggest_from(images->pdata[i], &nearest);

	g_autofree char *names = nearest_end(&nearest);
	g_autofree char *remedy = image_debug_remedy(first);

	return refuse(error, ENOENT, "no function %s in %s (tried %s); %s%s%s%s", name,
		      first->in_kernel && !first->is_module ? "the kernel" : first->name, source,
		      names ? "the nearest are " : "list the folder to see what there is",
		      names ?: "", remedy && !names ? ", or for static and inlined functions " : "",
		      remedy && !names ? remedy : "");
}

/* An exact name wins, even one with `@` or `*` in it. */
static bool search(struct selection *selection, GPtrArray *images, const char *name, GError **error)
{
	const char *at = strrchr(name, '@');
	g_autofree char *base =
		at ? g_strndup(name, at - name - (at > name && at[-1] == '@')) : g_strdup(name);

	search_images(selection, images, name, false);
	selection->qualifier = at ? at + 1 : NULL;
	if (!selection->copies->len && at)
		search_images(selection, images, base, false);
	if (!selection->copies->len && is_glob(base))
		search_images(selection, images, base, true);
	if (selection->copies->len || !error)
		return selection->copies->len;

	if (at && !*base)
		return refuse(error, ENOENT,
			      "no function is known to come from %s; give a source file that was "
			      "compiled with debug information, without its folders",
			      at + 1);
	if (at && copies_exist(images, base, NULL))
		return refuse(error, ENOENT,
			      "no copy of %s has the file, module, version or address %s; "
			      "%s/info lists the copies",
			      base, at + 1, base);
	return refuse_unknown(images, base, error);
}

static int compare_copies(const void *first, const void *second)
{
	const struct copy *a = first;
	const struct copy *b = second;

	if (a->image != b->image)
		return a->image->is_module - b->image->is_module
			       ?: strcmp(a->image->name, b->image->name);
	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->is_inlined - b->is_inlined ?: b->is_wrapper - a->is_wrapper;
}

static bool repeats(const struct copy *copy, const struct copy *kept)
{
	return copy->is_inlined ? copy->instance == kept->instance
				: !kept->is_inlined && !folding_keeps_apart(kept, copy);
}

/* The sort is stable, so of several names for one address the first that was added stays. */
static void drop_repeats(GArray *copies)
{
	size_t kept = 0;

	g_array_sort(copies, compare_copies);
	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);
		bool is_repeat = false;

		for (size_t j = kept; j-- && copies_get(copies, j)->address == copy->address &&
				      copies_get(copies, j)->image == copy->image;)
			is_repeat |= repeats(copy, copies_get(copies, j));
		if (!is_repeat)
			*copies_get(copies, kept++) = *copy;
	}
	g_array_set_size(copies, kept);
}

/* A part stands for its function only when nothing else does, as when it was asked for by name. */
static void mark_continuations(GArray *copies)
{
	g_autoptr(GHashTable) begun = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (copy->is_inlined || copy->symbol.kind < SYMBOL_PART)
			g_hash_table_add(begun, (char *)copy->function);
	}
	for (size_t i = 0; i < copies->len; i++) {
		struct copy *copy = copies_get(copies, i);

		copy->is_continuation = !copy->is_inlined && copy->symbol.kind >= SYMBOL_PART &&
					g_hash_table_contains(begun, copy->function);
	}
}

static void copy_clear(struct copy *copy)
{
	g_clear_pointer(&copy->folding, folding_free);
}

GArray *copies_find(GPtrArray *images, const char *name, bool *is_complete, GError **error)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct copy));
	struct selection selection = {.copies = copies};

	if (!search(&selection, images, name, error))
		return NULL;
	drop_repeats(copies);
	mark_continuations(copies);
	g_array_set_clear_func(copies, (GDestroyNotify)copy_clear);
	*is_complete = !selection.is_too_many;
	return g_steal_pointer(&copies);
}

GArray *copies_select(GPtrArray *images, const char *name, GError **error)
{
	bool is_complete;
	GArray *copies = copies_find(images, name, &is_complete, error);

	if (copies && is_complete) {
		forwarding_mark(copies);
		folding_mark(copies);
	}
	return copies;
}

bool copies_exist(GPtrArray *images, const char *name, GError **error)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct copy));

	return search(&(struct selection){.copies = copies, .one_is_enough = true}, images, name,
		      error);
}
