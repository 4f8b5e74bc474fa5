/*
 * One walk over a file's DWARF collects every instance of a function with its declaration. The
 * usual forms are read from the entry; the rest is asked of libdw, which is much slower.
 */
#include "resolver/symbol/dwarf/index_build.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/entries.h"
#include "resolver/symbol/dwarf/index_sort.h"
#include "resolver/symbol/dwarf/split.h"
#include "resolver/symbol/elf/sections.h"

#include <string.h>

#define LONGEST_SCOPE 4096

struct builder {
	struct findings found;
	struct entries entries;

	/* Of the current unit: */
	GHashTable *origin_numbers; /* an entry's address to its place in `origins`, plus 1 */
	uint32_t unit;
	bool has_scopes; /* its language does */
};

/* An instance, while its children are read. */
struct function {
	Dwarf_Die die;
	void *root;
};

static const char *text_of(const struct raw_entry *entry, enum noted noted)
{
	Dwarf_Attribute found;

	return entry_has(entry, noted) ? dwarf_formstring(entry_attribute(entry, noted, &found))
				       : NULL;
}

static struct index_origin read_origin(const struct builder *builder, Dwarf_Die *die)
{
	struct index_origin origin = {.address = die->addr, .unit = die->cu, .root = die->addr};
	struct raw_entry entry;

	origin.is_plain = entries_function_at(&builder->entries, die, &entry) &&
			  !entry_has(&entry, NOTED_ORIGIN) &&
			  !entry_has(&entry, NOTED_SPECIFICATION);
	if (origin.is_plain) {
		origin.name = text_of(&entry, NOTED_NAME);
		origin.linkage_name = text_of(&entry, NOTED_LINKAGE_NAME)
					      ?: text_of(&entry, NOTED_MIPS_LINKAGE_NAME);
	} else {
		origin.root = die_origin(die).addr;
	}
	return origin;
}

static uint32_t origin_number(struct builder *builder, const struct raw_entry *entry)
{
	Dwarf_Attribute found;
	Dwarf_Die die;

	if (!dwarf_formref_die(entry_attribute(entry, NOTED_ORIGIN, &found), &die))
		die = entry->die;

	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->origin_numbers, die.addr));
	if (!number) {
		struct index_origin origin = read_origin(builder, &die);

		g_array_append_val(builder->found.origins, origin);
		number = builder->found.origins->len;
		g_hash_table_insert(builder->origin_numbers, die.addr, GUINT_TO_POINTER(number));
	}
	return number - 1;
}

static struct function function_of(const struct builder *builder, const struct raw_entry *entry,
				   uint32_t origin)
{
	return (struct function){
		entry->die,
		g_array_index(builder->found.origins, struct index_origin, origin).root};
}

static void add_range(struct builder *builder, Dwarf_Addr start, Dwarf_Addr end)
{
	struct index_range range = {start, end - start, builder->found.instances->len};

	if (start > 1 && start < end)
		g_array_append_val(builder->found.ranges, range);
}

static void add_ranges(struct builder *builder, struct raw_entry *entry)
{
	Dwarf_Attribute found;
	Dwarf_Word size;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	if (dwarf_formaddr(entry_attribute(entry, NOTED_LOW_PC, &found), &start) == 0 &&
	    entry_attribute(entry, NOTED_HIGH_PC, &found) &&
	    (found.form == DW_FORM_data8 || found.form == DW_FORM_data4) &&
	    dwarf_formudata(&found, &size) == 0) {
		add_range(builder, start, start + size);
		return;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry->die, at, &base, &start, &end)) > 0;)
		add_range(builder, start, end);
}

/* What die_entry would say, mostly without its search for the attributes. */
static bool start_of(struct raw_entry *entry, Dwarf_Addr *address)
{
	enum noted noted = entry_has(entry, NOTED_ENTRY_PC) ? NOTED_ENTRY_PC : NOTED_LOW_PC;
	Dwarf_Attribute found;

	if (!entry_has(entry, noted) && !entry_has(entry, NOTED_RANGES))
		return false;
	if (dwarf_formaddr(entry_attribute(entry, noted, &found), address) == 0)
		return is_code_address(*address);
	return die_entry(&entry->die, address);
}

static bool locate(const struct builder *builder, struct raw_entry *entry,
		   struct index_instance *instance)
{
	Dwarf_Off offset = dwarf_dieoffset(&entry->die);

	instance->unit = builder->unit;
	instance->die = offset;
	return offset <= UINT32_MAX;
}

static bool describe(const struct builder *builder, struct raw_entry *entry,
		     struct index_instance *instance)
{
	return start_of(entry, &instance->address) && locate(builder, entry, instance);
}

static void add_codeless(struct builder *builder, struct raw_entry *entry)
{
	struct index_instance definition = {0};

	if (entry_has(entry, NOTED_DECLARATION) || entry_has(entry, NOTED_INLINE) ||
	    !locate(builder, entry, &definition))
		return;
	definition.name = origin_number(builder, entry);
	g_array_append_val(builder->found.codeless, definition);
}

static const char *enter_scope(struct builder *builder, Dwarf_Die *die, const char *scope)
{
	g_autofree char *inner = g_strconcat(scope, die_scope_name(die), "::", NULL);

	return strlen(inner) > LONGEST_SCOPE
		       ? scope
		       : g_string_chunk_insert_const(builder->found.strings, inner);
}

static void walk(struct builder *builder, const struct raw_entry *parent, struct function *function,
		 const char *scope, unsigned depth);

static void walk_subprogram(struct builder *builder, struct raw_entry *entry, const char *scope,
			    unsigned depth)
{
	struct index_instance instance = {.is_wrapper = entry_has(entry, NOTED_TRAMPOLINE)};

	if (*scope && !entry_has(entry, NOTED_LINKAGE_NAME))
		g_hash_table_insert(builder->found.scopes, entry->die.addr, (char *)scope);

	if (describe(builder, entry, &instance)) {
		instance.name = origin_number(builder, entry);
		add_ranges(builder, entry);
		g_array_append_val(builder->found.instances, instance);

		struct function function = function_of(builder, entry, instance.name);
		walk(builder, entry, &function, scope, depth);
		return;
	}
	add_codeless(builder, entry);
	if (builder->has_scopes) /* for its lambdas and local classes */
		walk(builder, entry, NULL, scope, depth);
	else
		entries_skip_children(&builder->entries, entry);
}

static void walk_inlined(struct builder *builder, struct raw_entry *entry, struct function *outer,
			 const char *scope, unsigned depth)
{
	struct index_instance instance = {.is_inlined = true,
					  .name = origin_number(builder, entry)};
	struct function function = function_of(builder, entry, instance.name);

	if ((function.root != outer->root || !die_continues(&entry->die, &outer->die)) &&
	    describe(builder, entry, &instance))
		g_array_append_val(builder->found.instances, instance);
	walk(builder, entry, &function, scope, depth);
}

/* `parent` is NULL for the unit. `function` is the innermost instance, or NULL outside code. */
static void walk(struct builder *builder, const struct raw_entry *parent, struct function *function,
		 const char *scope, unsigned depth)
{
	enum content wanted = builder->has_scopes ? CONTENT_SCOPE : CONTENT_CODE;
	struct raw_entry entry;

	if (parent && (!parent->kind->has_children || depth > DEEPEST_DIE)) {
		entries_skip_children(&builder->entries, parent);
		return;
	}
	while (entries_next(&builder->entries, wanted, &entry)) {
		unsigned tag = entry.kind->tag;

		if (tag == DW_TAG_subprogram)
			walk_subprogram(builder, &entry, scope, depth + 1);
		else if (tag == DW_TAG_inlined_subroutine && function)
			walk_inlined(builder, &entry, function, scope, depth + 1);
		else if (tag == DW_TAG_inlined_subroutine || !entry.kind->has_children)
			entries_skip_children(&builder->entries, &entry);
		else if (entry.kind->content == CONTENT_SCOPE)
			walk(builder, &entry, NULL, enter_scope(builder, &entry.die, scope),
			     depth + 1);
		else
			walk(builder, &entry, function, scope, depth + 1);
	}
}

static bool language_has_scopes(struct raw_entry *unit)
{
	Dwarf_Attribute found;
	Dwarf_Word language;

	if (dwarf_formudata(entry_attribute(unit, NOTED_LANGUAGE, &found), &language) != 0)
		language = dwarf_srclang(&unit->die);
	switch (language) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_Go:
		return false;
	default:
		return true;
	}
}

static void walk_units(struct builder *builder, Dwarf *dwarf, const char *folder,
		       struct progress *progress)
{
	Elf_Data *all = elf_getdata(elf_section_named(dwarf_getelf(dwarf), ".debug_info"), NULL);
	struct raw_entry entry;
	Dwarf_Die unit;
	uint8_t type;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit, NULL) == 0;) {
		if (!unit.addr || type == DW_UT_type || dwarf_dieoffset(&unit) > UINT32_MAX)
			continue;
		builder->unit = dwarf_dieoffset(&unit);
		if (all && all->d_size)
			progress->percent = (int)(builder->unit * UINT64_C(100) / all->d_size);
		g_atomic_int_inc(&progress->steps);
		if (!split_unit(&unit, folder)) {
			builder->found.missing_units++;
			continue;
		}
		if (!entries_enter(&builder->entries, &unit, &entry))
			continue;
		builder->has_scopes = language_has_scopes(&entry);
		g_hash_table_remove_all(builder->origin_numbers);
		walk(builder, NULL, NULL, "", 0);
	}
}

struct index *index_build(Dwarf *dwarf, const char *folder, struct progress *progress)
{
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(struct index_instance));
	g_autoptr(GArray) codeless = g_array_new(FALSE, FALSE, sizeof(struct index_instance));
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct index_range));
	g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(struct index_origin));
	g_autoptr(GHashTable) origin_numbers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(16384);
	struct builder builder = {
		.found = {instances, codeless, ranges, origins, scopes, strings, 0},
		.origin_numbers = origin_numbers};

	entries_init(&builder.entries);
	walk_units(&builder, dwarf, folder, progress);
	entries_clear(&builder.entries);
	return index_from(&builder.found);
}
