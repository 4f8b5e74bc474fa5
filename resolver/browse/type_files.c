/*
 * A name does not always mean one type: C has a struct's tag beside a typedef, and each source file
 * can define its own. So a name means what the function's parameters have if it can, then what its
 * source file has, and then everything of that name, one definition after another.
 */
#include "resolver/browse/type_files.h"

#include "resolver/browse/definition_text.h"
#include "resolver/common/name.h"
#include "resolver/site/context/position_context.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/type_search.h"
#include "resolver/value/args/type_name.h"
#include "resolver/value/bind/variables.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/dwarf_type.h"
#include "resolver/value/type/named_type.h"

#include <string.h>

#define DEFINITIONS_KEPT (8 << 20) /* in bytes */

/* A listing, or else the text of one file. */
struct type_query {
	struct related *related;

	struct browser *browser;
	const char *file;
	const struct type_name *name;
	GHashTable *shown;
	GString *text;
};

/* To complete a type that a unit only declares takes a walk through all the others. */
static const char *text_of(struct browser *browser, struct type type)
{
	const struct image *image = type.context->image;
	struct type last_typedef;
	struct type inner = type_innermost(type, &last_typedef);
	uint64_t place = type.die.addr ? dwarf_dieoffset(&type.die) : type.id;
	char *key = g_strdup_printf("%s %p %s %s %s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
				    image->name, (void *)type.ops, type.keyword ?: "",
				    type.name ?: "", inner.name ?: "", inner.size,
				    inner.is_declaration && type.kind != TYPE_TYPEDEF ? 0 : place);
	char *text = g_hash_table_lookup(browser->definitions, key);

	if (text) {
		g_free(key);
		return text;
	}
	if (browser->definitions_size > DEFINITIONS_KEPT) {
		g_hash_table_remove_all(browser->definitions);
		browser->definitions_size = 0;
	}
	text = definition_text(type);
	browser->definitions_size += strlen(key) + strlen(text);
	g_hash_table_insert(browser->definitions, key, text);
	return text;
}

static void show(struct type_query *query, struct type type)
{
	if (!type.context)
		return;

	const char *text = text_of(query->browser, type);
	if (g_hash_table_add(query->shown, g_strdup(text)))
		g_string_append_printf(query->text, "%s%s", query->text->len ? "\n" : "", text);
}

static void offer_parameter(struct type_query *query, struct type type)
{
	struct type last_typedef;
	struct type inner = type_innermost(type, &last_typedef);
	struct type named = inner.name ? inner : last_typedef;

	if ((inner.kind != TYPE_STRUCT && inner.kind != TYPE_ENUM) || !named.name)
		return;

	g_autofree char *file = name_escape(named.name);
	if (!query->text)
		related_add(query->related, file, PLACE_OWN);
	else if (strcmp(file, query->file) == 0)
		show(query, named);
}

static void context_of(const struct copy *copy, struct pc_context *context, Dwarf_Die *die)
{
	struct position position = {copy, copy->address,
				    .pc_kind = copy->is_inlined ? PC_INLINED_ENTRY : PC_ENTRY};

	position_context(&position, context, die);
}

/* Returns whether their types are known. */
static bool offer_parameters_of(struct type_query *query, const struct copy *copy)
{
	struct variable_scope scope;
	struct pc_context context;
	Dwarf_Die die;

	context_of(copy, &context, &die);
	if (!context.arch)
		return false;
	variables_collect(&scope, &context, NULL);

	bool has_types = scope.has_types;
	if (context.btf)
		context.function = NULL; /* so BTF completes a type, which is the faster */
	for (unsigned i = 0; has_types && i < scope.parameters->len; i++)
		offer_parameter(query, variable_at(scope.parameters, i)->value.type);
	scope_clear(&scope);
	return has_types;
}

/* A function's inlined copies all have the same parameters, so one will do if it has no other. */
static bool offer_parameters(struct type_query *query, GArray *copies)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

	for (int inlined = 0; inlined <= 1; inlined++) {
		for (size_t i = 0; i < copies->len; i++) {
			const struct copy *copy = copies_get(copies, i);

			if (copy->is_inlined == inlined && !copy->is_continuation &&
			    !copy->is_wrapper &&
			    !(inlined && g_hash_table_contains(known, copy->function)) &&
			    offer_parameters_of(query, copy))
				g_hash_table_add(known, (char *)copy->function);
		}
	}
	return g_hash_table_size(known);
}

void list_types(GArray *copies, struct related *related)
{
	struct image *image = copies_get(copies, 0)->image;

	if (offer_parameters(&(struct type_query){.related = related}, copies))
		return;

	g_autofree char *remedy = image_debug_remedy(image);
	related_note(related, "the types of its parameters are not known%s%s", remedy ? "; " : "",
		     remedy ?: "");
}

static bool has_keyword(const struct type *type, const char *keyword)
{
	return !keyword ||
	       g_strcmp0(type->keyword, strcmp(keyword, "class") == 0 ? "struct" : keyword) == 0;
}

/* `typedef struct x x;` shows the struct too. */
static void show_all(struct type_query *query, GArray *types)
{
	for (int is_typedef = 1; is_typedef >= 0; is_typedef--) {
		for (unsigned i = 0; i < types->len; i++) {
			struct type type = g_array_index(types, struct type, i);

			if ((type.kind == TYPE_TYPEDEF) == is_typedef &&
			    has_keyword(&type, query->name->keyword) &&
			    !strstr(query->text->str, text_of(query->browser, type)))
				show(query, type);
		}
	}
}

static void show_matches(struct type_query *query, const struct pc_context *context,
			 const GArray *matches)
{
	g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(struct type));

	for (unsigned i = 0; matches && i < matches->len; i++) {
		struct type type =
			dwarf_type(context, &g_array_index(matches, struct type_match, i).die);

		g_array_append_val(types, type);
	}
	show_all(query, types);
}

static void search_near(struct type_query *query, const struct copy *copy)
{
	g_autoptr(GArray) matches = type_matches_new();
	struct pc_context context;
	Dwarf_Die die, unit;

	context_of(copy, &context, &die);
	if (!context.arch || !context.function)
		return;

	Dwarf_Die origin = die_origin(context.function);
	type_search(&origin, query->name->name, matches);
	if (!matches->len && dwarf_diecu(&origin, &unit, NULL, NULL))
		type_search(&unit, query->name->name, matches);
	show_matches(query, &context, matches);
}

/* Returns whether the image has types at all. */
static bool search_image(struct type_query *query, struct image *image)
{
	struct pc_context context = {.arch = image->arch, .in_kernel = image->in_kernel};
	Dwarf_Die unit;

	if (!image->arch)
		return false;
	image_types_context(image, &context, &unit);
	if (context.btf) {
		g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(struct type));

		btf_types_named(&context, query->name->name, types);
		show_all(query, types);
	} else if (context.function) {
		show_matches(query, &context, debug_types(image->debug, query->name->name));
	}
	return context.btf || context.function;
}

/* Compilers differ in the order of the words, as in `long unsigned int`, and so do people. */
static void show_reserved(struct type_query *query, struct image *image)
{
	struct pc_context context = {.arch = image->arch, .in_kernel = image->in_kernel};
	struct type_name bare = {.name = query->name->name};
	struct type type;

	if (!image->arch || query->name->keyword || !type_name_is_reserved(&bare) ||
	    !type_named(&context, NULL, &bare, &type, NULL))
		return;
	type.name = bare.name;

	g_autofree char *text = definition_text(type);
	g_string_append(query->text, text);
}

char *type_file_text(struct browser *browser, GArray *copies, const char *name, GError **error)
{
	g_autofree char *unescaped = g_uri_unescape_string(name, NULL);
	owned(type_name) parsed = type_name_parse(unescaped ?: name);
	g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	struct type_query query = {NULL, browser, name, parsed, shown, text};
	struct image *own = copies ? copies_get(copies, 0)->image : browser->images->pdata[0];
	bool has_types = false;

	if (copies)
		offer_parameters(&query, copies);
	if (copies && !text->len)
		search_near(&query, copies_get(copies, 0));
	if (!text->len)
		has_types = search_image(&query, own);
	for (size_t i = 0; !text->len && i < browser->images->len; i++)
		if (browser->images->pdata[i] != own)
			has_types |= search_image(&query, browser->images->pdata[i]);
	if (!text->len)
		show_reserved(&query, own);
	if (text->len)
		return g_string_free(g_steal_pointer(&text), FALSE);

	g_autofree char *remedy = has_types ? NULL : image_debug_remedy(own);
	refuse(error, ENOENT, "no %s %s in %s; %s", parsed->keyword ?: "type", parsed->name,
	       own->in_kernel ? "the kernel" : own->name,
	       remedy ?: "check its spelling, which is that of the source");
	return NULL;
}
