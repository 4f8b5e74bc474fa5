/*
 * One walk over a file's DWARF collects every instance of a function with its declaration.
 * Declarations are named afterwards, as one may lie in a unit that the walk has yet to reach.
 */
#include "resolver/symbol/die.h"
#include "resolver/symbol/file.h"
#include "resolver/symbol/index.h"
#include "resolver/symbol/spelling.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>

#define NO_NAME UINT32_MAX
#define LONGEST_SCOPE 4096

struct builder {
	GArray *instances; /* `name` is first a place in `origins` */
	GArray *ranges;	   /* `instance` is a place in `instances` */
	GArray *origins;   /* Dwarf_Die */
	GHashTable *
		origin_numbers; /* of the current unit: DIE address to place in `origins`, plus 1 */
	GHashTable *scopes;	/* DIE address of a declaration to "ns::Type::" */
	GStringChunk *strings;
	uint32_t unit;
	bool has_scopes; /* the unit's language does */
};

static bool is_special_file(const char *folder, const char *subfolder, const char *name)
{
	g_autofree char *base = g_path_is_absolute(subfolder)
					? g_strdup(subfolder)
					: g_build_filename(folder, subfolder, NULL);
	g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : base, name, NULL);
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool split_unit(Dwarf_Die *unit, const char *folder)
{
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0)
		return false;
	if (type != DW_UT_skeleton)
		return true;

	/* libdw opens these two paths itself, and would wait on a FIFO for ever. */
	Dwarf_Attribute found;
	const char *name =
		dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &found)
					 ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &found));
	const char *built_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &found));

	if (!name || is_special_file(folder, "", name) ||
	    (built_in && is_special_file(folder, built_in, name)) ||
	    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.addr)
		return false;
	*unit = split;
	return true;
}

static uint32_t origin_number(struct builder *builder, Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &found), &origin))
		origin = *die;

	uint32_t number =
		GPOINTER_TO_UINT(g_hash_table_lookup(builder->origin_numbers, origin.addr));
	if (!number) {
		g_array_append_val(builder->origins, origin);
		number = builder->origins->len;
		g_hash_table_insert(builder->origin_numbers, origin.addr, GUINT_TO_POINTER(number));
	}
	return number - 1;
}

static void add_ranges(struct builder *builder, Dwarf_Die *die)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct index_range range = {start, end - start, builder->instances->len};

		if (start > 1 && start < end)
			g_array_append_val(builder->ranges, range);
	}
}

static bool add_instance(struct builder *builder, Dwarf_Die *die, bool is_inlined)
{
	struct index_instance instance = {.unit = builder->unit, .is_inlined = is_inlined};

	if (!die_entry(die, &instance.address) || dwarf_dieoffset(die) > UINT32_MAX)
		return false;
	/* Go describes the wrapper between its calling conventions under the function's name. */
	if (!is_inlined && dwarf_hasattr(die, DW_AT_trampoline))
		return false;
	instance.die = dwarf_dieoffset(die);
	instance.name = origin_number(builder, die);
	if (!is_inlined)
		add_ranges(builder, die);
	g_array_append_val(builder->instances, instance);
	return true;
}

static const char *enter_scope(struct builder *builder, Dwarf_Die *die, const char *scope)
{
	bool is_namespace = dwarf_tag(die) == DW_TAG_namespace;
	const char *name = dwarf_diename(die)
				   ?: is_namespace ? "(anonymous namespace)"
						   : "{unnamed}";
	g_autofree char *inner = g_strconcat(scope, name, "::", NULL);

	return strlen(inner) > LONGEST_SCOPE ? scope
					     : g_string_chunk_insert_const(builder->strings, inner);
}

/* `function` is the innermost instance around `parent`, or NULL outside code. */
static void walk(struct builder *builder, Dwarf_Die *parent, Dwarf_Die *function, const char *scope,
		 unsigned depth)
{
	Dwarf_Die die;

	if (depth++ > DEEPEST_DIE)
		return;
	for_each_child (&die, parent) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (*scope && !dwarf_hasattr(&die, DW_AT_linkage_name))
				g_hash_table_insert(builder->scopes, die.addr, (char *)scope);
			if (add_instance(builder, &die, false))
				walk(builder, &die, &die, scope, depth);
			else if (builder->has_scopes) /* for its lambdas and local classes */
				walk(builder, &die, NULL, scope, depth);
			break;
		case DW_TAG_inlined_subroutine:
			if (function && !die_continues(&die, function))
				add_instance(builder, &die, true);
			if (function)
				walk(builder, &die, &die, scope, depth);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_module:
			walk(builder, &die, function, scope, depth);
			break;
		case DW_TAG_namespace:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			if (builder->has_scopes)
				walk(builder, &die, NULL, enter_scope(builder, &die, scope), depth);
			break;
		default:
			break;
		}
	}
}

static bool language_has_scopes(Dwarf_Die *unit)
{
	switch (dwarf_srclang(unit)) {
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

/* Returns how many units it could not find. */
static uint32_t walk_units(struct builder *builder, Dwarf *dwarf, const char *folder,
			   struct progress *progress)
{
	Elf_Data *all = elf_getdata(elf_section_named(dwarf_getelf(dwarf), ".debug_info"), NULL);
	uint32_t missing = 0;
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
			missing++;
			continue;
		}
		builder->has_scopes = language_has_scopes(&unit);
		g_hash_table_remove_all(builder->origin_numbers);
		walk(builder, &unit, NULL, "", 0);
	}
	return missing;
}

static const char *name_of(struct builder *builder, Dwarf_Die *origin)
{
	const char *linkage = die_linkage_name(origin);
	size_t length;

	if (linkage && is_mangled(linkage)) {
		symbol_kind_of(linkage, &length);
		return listed_name(linkage, length, builder->strings);
	}

	const char *name = dwarf_diename(origin);
	if (!name || !*name || *name == '.')
		return NULL;

	const char *scope = NULL;
	if (g_hash_table_size(builder->scopes))
		scope = g_hash_table_lookup(builder->scopes, die_declaration(origin).addr);
	if (scope) {
		g_autofree char *whole = g_strconcat(scope, name, NULL);

		name = g_string_chunk_insert_const(builder->strings, whole);
	}
	return listed_name(name, strlen(name), builder->strings);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_ranges(const void *first, const void *second)
{
	const struct index_range *a = first;
	const struct index_range *b = second;

	return (a->start > b->start) - (a->start < b->start);
}

/* Fills `names` and `strings` in sorted order, and returns each origin's place among the names. */
static uint32_t *name_origins(struct builder *builder, GArray *names, GString *strings)
{
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree const char **texts = g_new(const char *, builder->origins->len);
	uint32_t *numbers = g_new(uint32_t, builder->origins->len);
	unsigned count;

	for (size_t i = 0; i < builder->origins->len; i++) {
		texts[i] = name_of(builder, &g_array_index(builder->origins, Dwarf_Die, i));
		if (texts[i])
			g_hash_table_add(places, (char *)texts[i]);
	}

	g_autofree char **sorted = (char **)g_hash_table_get_keys_as_array(places, &count);
	qsort(sorted, count, sizeof(*sorted), compare_texts);
	for (unsigned i = 0; i < count; i++) {
		struct index_name name = {.text = strings->len};

		g_array_append_val(names, name);
		g_string_append_len(strings, sorted[i], (gssize)strlen(sorted[i]) + 1);
		g_hash_table_insert(places, sorted[i], GUINT_TO_POINTER(i));
	}
	for (size_t i = 0; i < builder->origins->len; i++)
		numbers[i] = texts[i] ? GPOINTER_TO_UINT(g_hash_table_lookup(places, texts[i]))
				      : NO_NAME;
	return numbers;
}

/* A counting sort into `grouped`. Each instance's `name` is left as the place it went to. */
static uint32_t group_by_name(GArray *instances, GArray *name_array, struct index_instance *grouped)
{
	struct index_instance *all = (struct index_instance *)instances->data;
	struct index_name *names = (struct index_name *)name_array->data;
	uint32_t total = 0;

	for (size_t i = 0; i < instances->len; i++) {
		if (all[i].name != NO_NAME) {
			names[all[i].name].count++;
			names[all[i].name].out_of_line += !all[i].is_inlined;
		}
	}
	for (size_t i = 0; i < name_array->len; i++) {
		names[i].first = total;
		total += names[i].count;
		names[i].count = names[i].out_of_line;
		names[i].out_of_line = 0;
	}
	for (size_t i = 0; i < instances->len; i++) {
		if (all[i].name == NO_NAME)
			continue;

		struct index_name *name = &names[all[i].name];
		uint32_t place =
			name->first + (all[i].is_inlined ? name->count++ : name->out_of_line++);

		grouped[place] = all[i];
		all[i].name = place;
	}
	return total;
}

static struct index *finish(struct builder *builder, uint32_t missing_units)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct index_name));
	g_autoptr(GString) strings = g_string_new(NULL);
	g_autofree uint32_t *numbers = name_origins(builder, names, strings);
	struct index_instance *all = (struct index_instance *)builder->instances->data;
	g_autofree struct index_instance *grouped = g_new(typeof(*all), builder->instances->len);

	for (size_t i = 0; i < builder->instances->len; i++)
		all[i].name = numbers[all[i].name];

	uint32_t instance_count = group_by_name(builder->instances, names, grouped);
	struct index_range *ranges = (struct index_range *)builder->ranges->data;
	uint32_t range_count = 0;

	g_array_sort(builder->ranges, compare_ranges);
	for (size_t i = 0; i < builder->ranges->len; i++) {
		ranges[i].instance = all[ranges[i].instance].name;
		if (ranges[i].instance != NO_NAME)
			ranges[range_count++] = ranges[i];
	}
	return index_pack(&(struct index){
		.names = (struct index_name *)names->data,
		.name_count = names->len,
		.instances = grouped,
		.instance_count = instance_count,
		.ranges = ranges,
		.range_count = range_count,
		.strings = strings->str,
		.strings_size = strings->len,
		.missing_units = missing_units,
	});
}

struct index *index_build(Dwarf *dwarf, const char *folder, struct progress *progress)
{
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(struct index_instance));
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct index_range));
	g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	g_autoptr(GHashTable) origin_numbers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(16384);
	struct builder builder = {
		.instances = instances,
		.ranges = ranges,
		.origins = origins,
		.origin_numbers = origin_numbers,
		.scopes = scopes,
		.strings = strings,
	};

	return finish(&builder, walk_units(&builder, dwarf, folder, progress));
}
