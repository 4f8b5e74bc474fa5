/*
 * Names the instances that the walk found, and sorts them by name. That comes afterwards, as a
 * declaration may lie in a unit that the walk has yet to reach.
 */
#include "resolver/symbol/dwarf/index_sort.h"

#include "resolver/common/sort.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/demangle.h"

#include <string.h>

#define NO_NAME UINT32_MAX

static const char *name_of(struct findings *findings, const struct index_origin *origin)
{
	Dwarf_Die die = {.addr = origin->address, .cu = origin->unit};
	const char *linkage = origin->is_plain ? origin->linkage_name : die_linkage_name(&die);
	size_t length;

	if (linkage && is_mangled(linkage)) {
		symbol_kind_of(linkage, &length);
		return listed_name(linkage, length, findings->strings);
	}

	const char *name = origin->is_plain ? origin->name : dwarf_diename(&die);
	if (!name || !*name || *name == '.')
		return NULL;

	const char *scope = NULL;
	if (g_hash_table_size(findings->scopes))
		scope = g_hash_table_lookup(
			findings->scopes, origin->is_plain ? die.addr : die_declaration(&die).addr);
	if (scope) {
		g_autofree char *whole = g_strconcat(scope, name, NULL);

		name = g_string_chunk_insert_const(findings->strings, whole);
	}
	return listed_name(name, strlen(name), findings->strings);
}

/* Fills `names` and `strings` in sorted order, and returns each origin's place among the names. */
static uint32_t *name_origins(struct findings *findings, GArray *names, GString *strings)
{
	g_autofree struct sort_item *texts = g_new(struct sort_item, findings->origins->len);
	uint32_t *numbers = g_new(uint32_t, findings->origins->len);
	size_t count = 0;

	for (uint32_t i = 0; i < findings->origins->len; i++) {
		const char *text = name_of(
			findings, &g_array_index(findings->origins, struct index_origin, i));

		numbers[i] = NO_NAME;
		if (text)
			texts[count++] = (struct sort_item){.text = text, .number = i};
	}
	sort_texts(texts, count);
	for (size_t i = 0; i < count; i++) {
		if (!texts[i].is_repeat) {
			struct index_name name = {.text = strings->len};

			g_array_append_val(names, name);
			g_string_append_len(strings, texts[i].text,
					    (gssize)strlen(texts[i].text) + 1);
		}
		numbers[texts[i].number] = names->len - 1;
	}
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

static void name_codeless(GArray *codeless, const uint32_t *numbers)
{
	struct index_instance *all = (struct index_instance *)codeless->data;
	size_t kept = 0;

	for (size_t i = 0; i < codeless->len; i++) {
		all[i].name = numbers[all[i].name];
		if (all[i].name != NO_NAME)
			all[kept++] = all[i];
	}
	g_array_set_size(codeless, kept);
}

static int compare_names(const struct index_instance *first, const struct index_instance *second)
{
	return (first->name > second->name) - (first->name < second->name);
}

struct index *index_from(struct findings *findings)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct index_name));
	g_autoptr(GString) strings = g_string_new(NULL);
	g_autofree uint32_t *numbers = name_origins(findings, names, strings);
	struct index_instance *all = (struct index_instance *)findings->instances->data;
	g_autofree struct index_instance *grouped = g_new(typeof(*all), findings->instances->len);

	for (size_t i = 0; i < findings->instances->len; i++)
		all[i].name = numbers[all[i].name];

	uint32_t instance_count = group_by_name(findings->instances, names, grouped);
	struct index_range *ranges = (struct index_range *)findings->ranges->data;
	uint32_t range_count = 0;

	sort_by_address(findings->ranges);
	for (size_t i = 0; i < findings->ranges->len; i++) {
		ranges[i].instance = all[ranges[i].instance].name;
		if (ranges[i].instance != NO_NAME)
			ranges[range_count++] = ranges[i];
	}
	name_codeless(findings->codeless, numbers);

	g_autoptr(GArray) by_name = g_array_copy(findings->codeless);
	g_array_sort(by_name, (GCompareFunc)compare_names);
	return index_pack(&(struct index){
		.names = (struct index_name *)names->data,
		.name_count = names->len,
		.instances = grouped,
		.instance_count = instance_count,
		.ranges = ranges,
		.range_count = range_count,
		.codeless = (struct index_instance *)by_name->data,
		.codeless_by_unit = (struct index_instance *)findings->codeless->data,
		.codeless_count = by_name->len,
		.strings = strings->str,
		.strings_size = strings->len,
		.missing_units = findings->missing_units,
	});
}
