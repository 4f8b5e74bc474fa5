/*
 * Source names are not indexed, since most probes need none. A look-up goes through the listed
 * names, and works out the source name of just those that have its last word in them. A name that
 * was cut to fit a folder may have lost that word, and is made again from its symbol or its DWARF.
 */
#include "resolver/site/instance_names.h"

#include "resolver/common/name.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/source_name.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define SEARCHES_BEFORE_FILTER 200
#define SEPARATORS ":.()"

struct instance_search {
	const char *wanted;
	const char *first_word, *last_word;
	GHashTable *seen;
	GPtrArray *own, *of_traits;
	bool saw_instance;
};

static bool may_match(struct instance_search *search, const char *name)
{
	if (!strpbrk(name, "<["))
		return false;
	search->saw_instance = true;
	return strstr(name, name_is_cut(name) ? search->first_word : search->last_word) &&
	       g_hash_table_add(search->seen, (char *)name);
}

static void offer(struct instance_search *search, const char *name, const char *uncut)
{
	bool is_of_trait = false;
	g_autofree char *source = source_name(uncut ?: name, &is_of_trait);

	if (g_strcmp0(source, search->wanted) == 0)
		g_ptr_array_add(is_of_trait ? search->of_traits : search->own, (char *)name);
}

static char *scoped_name(Dwarf_Die *function)
{
	Dwarf_Die declaration = die_declaration(function);
	Dwarf_Die *scopes = NULL;
	GString *name = g_string_new(dwarf_diename(function));

	for (int i = 1, count = dwarf_getscopes_die(&declaration, &scopes); i < count - 1; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram ||
		    dwarf_tag(&scopes[i]) == DW_TAG_lexical_block)
			continue;
		g_string_prepend(g_string_prepend(name, "::"), die_scope_name(&scopes[i]));
	}
	free(scopes);
	return g_string_free(name, FALSE);
}

/* NULL unless its own name has the word in it, since finding its scopes walks its whole unit. */
static char *uncut_from_dwarf(struct debug *debug, const struct index_name *name, const char *word)
{
	g_autofree char *unescaped = g_uri_unescape_string(word, NULL);
	Dwarf_Die die;

	if (!name->count || !debug_die(debug, &debug->index->instances[name->first], &die) ||
	    !strstr(dwarf_diename(&die) ?: "", unescaped ?: word))
		return NULL;

	const char *linkage_name = die_linkage_name(&die);
	if (linkage_name && is_mangled(linkage_name))
		return uncut_name(linkage_name);

	g_autofree char *scoped = scoped_name(&die);
	return uncut_name(scoped);
}

static void add_hash(GHashTable *hashes, const char *name)
{
	bool is_of_trait;
	g_autofree char *source = name ? source_name(name, &is_of_trait) : NULL;

	if (source)
		g_hash_table_add(hashes, GUINT_TO_POINTER(g_str_hash(source)));
}

static GHashTable *hash_source_names(struct image *image)
{
	struct debug *debug = image_dwarf(image);
	GHashTable *hashes = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < image->symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(image->symbols, i);
		g_autofree char *uncut = name_is_cut(symbol->name) ? uncut_name(symbol->raw) : NULL;

		add_hash(hashes, uncut ?: symbol->name);
	}
	for (uint32_t i = 0; debug && i < debug->index->name_count; i++) {
		const char *name = index_text(debug->index, i);
		g_autofree char *uncut =
			name_is_cut(name) ? uncut_from_dwarf(debug, &debug->index->names[i], "")
					  : NULL;

		g_atomic_int_inc(&image->options->progress->steps);
		add_hash(hashes, uncut ?: name);
	}
	return hashes;
}

/* A walk asks about every name. It costs many searches to learn which few need one. */
static bool may_be_source_name(struct image *image, size_t count, const char *wanted)
{
	struct instance_filter *filter = &image->instance_filter;

	if (filter->names != count) {
		g_clear_pointer(&filter->hashes, g_hash_table_unref);
		*filter = (struct instance_filter){.names = count};
	}
	if (!filter->hashes && ++filter->searches > SEARCHES_BEFORE_FILTER)
		filter->hashes = hash_source_names(image);
	return !filter->hashes ||
	       g_hash_table_contains(filter->hashes, GUINT_TO_POINTER(g_str_hash(wanted)));
}

static void search_names(struct instance_search *search, struct image *image)
{
	struct debug *debug = image_dwarf(image);
	size_t count = image->symbols->functions->len + (debug ? debug->index->name_count : 0);

	if (count == image->plain_names || !may_be_source_name(image, count, search->wanted))
		return;
	for (size_t i = 0; i < image->symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(image->symbols, i);

		if (!may_match(search, symbol->name))
			continue;

		g_autofree char *uncut = name_is_cut(symbol->name) ? uncut_name(symbol->raw) : NULL;
		offer(search, symbol->name, uncut);
	}
	for (uint32_t i = 0; debug && i < debug->index->name_count; i++) {
		const char *name = index_text(debug->index, i);

		if (!may_match(search, name))
			continue;

		g_autofree char *uncut = name_is_cut(name)
						 ? uncut_from_dwarf(debug, &debug->index->names[i],
								    search->last_word)
						 : NULL;
		offer(search, name, uncut);
	}
	if (!search->saw_instance)
		image->plain_names = count;
}

static bool is_listed(struct image *image, const char *name)
{
	const struct debug *debug = image_dwarf(image);

	return symbols_named(image->symbols, name) || (debug && index_named(debug->index, name));
}

GPtrArray *instance_names(struct image *image, const char *wanted)
{
	g_auto(GStrv) words = g_strsplit_set(wanted, SEPARATORS, -1);
	unsigned count = g_strv_length(words);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	g_autoptr(GPtrArray) of_traits = g_ptr_array_new();

	/* Only Rust's names have instances in a kernel, and those all have a path. */
	if (count > (image->in_kernel ? 2U : 0U))
		search_names(&(struct instance_search){wanted, words[0], words[count - 1], seen,
						       own, of_traits, false},
			     image);
	return g_ptr_array_ref(own->len || is_listed(image, wanted) ? own : of_traits);
}
