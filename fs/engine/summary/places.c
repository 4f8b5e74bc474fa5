#include "fs/engine/summary/places.h"

#include "fs/engine/compile/filter/side.h"
#include "fs/engine/compile/value/string_code.h"
#include "fs/engine/summary/tables.h"

/* A site, as a row of the table. */
struct place_row {
	const struct site_layout *site;
	bool is_begin;
	int block; /* as struct place has it */
};

static uint64_t salted(uint64_t salt, uint64_t word)
{
	salt = (salt ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return salt ^ salt >> 32;
}

static uint64_t salt_of(const struct field_layout *layout)
{
	const struct field *field = layout->field;
	const uint64_t traits[] = {field->kind,	       field->style,	 field->size,
				   layout->value.size, layout->is_array, layout->value.is_signed,
				   !field->length};
	uint64_t salt = layout->key;

	for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
		salt = salted(salt, traits[i]);
	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++) {
		const struct enumerator *each =
			&g_array_index(field->enumerators, struct enumerator, i);

		salt = salted(salted(salt, each->value), field_key(each->name));
	}
	salt = salted(salted(salt, field->shape), layout->part_count);
	for (const struct field_layout *part = layout->first_part; part; part = part->next_part)
		salt = salted(salted(salted(salt, part->field->when), !part->field->label),
			      salt_of(part));
	return salt;
}

static void add_recorded(GPtrArray *recorded, const struct field_layout *layout)
{
	if (!layout || !layout->value.size)
		return;
	g_ptr_array_add(recorded, (gpointer)layout);
	for (const struct field_layout *part = layout->first_part; part; part = part->next_part)
		add_recorded(recorded, part);
}

/* The field and then its parts, as far as they are recorded. `layout` may be NULL. */
static GPtrArray *with_parts(const struct field_layout *layout)
{
	GPtrArray *recorded = g_ptr_array_new();

	add_recorded(recorded, layout);
	return recorded;
}

static struct place fixed_place(struct place_row row, const struct record_value *value,
				uint64_t salt)
{
	return (struct place){
		.salt = salt | 1,
		.offset = row.block + value->offset,
		.status = row.block + value->status_offset,
		.block = row.block,
		.size = value->size,
		.form = PLACE_FIXED,
		.unused_bits = 64 - 8 * MIN(value->size, sizeof(uint64_t)),
		.is_extended = value->is_signed,
	};
}

static struct place field_place(struct place_row row, const struct field_layout *layout,
				struct place_column *column)
{
	const struct field *field = layout->field;
	struct place place = fixed_place(row, &layout->value, salt_of(layout));
	bool is_signed =
		field_value_is_signed(&(struct field_value){.kind = field->kind, .field = field});

	place.kind = is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED;
	place.is_bool = field->kind == FIELD_BOOL;
	column->can_be_negative |= is_signed;
	column->most_bytes = MAX(column->most_bytes, place.size);
	if (record_size_varies(field)) {
		place.form = PLACE_STRING;
		column->has_string = true;
		column->most_bytes =
			MAX(column->most_bytes, MAX(string_most_bytes(field), COMM_SIZE));
	}
	return place;
}

/* What else the name of an address depends on, or NULL. `layout` may be NULL. */
static const struct record_value *context_of(const struct site_layout *site,
					     const struct field_layout *layout)
{
	for (const struct field_layout *part = layout ? layout->first_part : NULL; part;
	     part = part->next_part) {
		const struct record_value *context = context_of(site, part);

		if (context)
			return context;
	}
	if (!layout || layout->field->kind != FIELD_SYMBOL)
		return NULL;
	if (layout->field->style == STYLE_SYMSTR)
		return &site->record.process;
	return site->record.address.size ? &site->record.address : NULL;
}

static struct place find_place(struct place_row row, unsigned index, struct place_column *column)
{
	const struct site_layout *site = row.site;
	const struct field_layout *layout = side_field(site, &column->selector);

	if (column->selector.builtin == BUILTIN_FUNCTION)
		return (struct place){.salt = field_key(site->site->function)};
	if (!layout && !row.is_begin && site_has_begin(site->event_layout->plan, site->site)) {
		column->can_be_in_begin = true;
		return (struct place){.form = PLACE_IN_BEGIN};
	}

	g_autoptr(GPtrArray) recorded = with_parts(layout);
	if (!layout || column->part >= recorded->len)
		return (struct place){.form = PLACE_NONE};
	if (!column->is_context)
		return field_place(row, recorded->pdata[column->part], column);
	if (!context_of(site, layout))
		return (struct place){.form = PLACE_NONE};
	column->most_bytes = sizeof(uint64_t);
	return fixed_place(row, context_of(site, layout), salted(layout->key, index));
}

static void add_rows(GArray *rows, const struct event_layout *layout, bool is_start, bool is_wide)
{
	for (unsigned i = 0; i < layout->plan->sites->len; i++) {
		const struct site_layout *site = &layout->sites[i];
		bool is_begin = is_start || site->site->role == SITE_CALL_BEGIN;
		int block = is_begin ? IN_BEGIN(is_wide, values) : IN_SCRATCH(values);
		struct place_row row = {site, is_begin, scratch_lead(is_wide) + block};

		g_array_append_val(rows, row);
	}
}

static GArray *rows_of(const struct event_layout *layout, bool is_wide)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct place_row));

	add_rows(rows, layout, false, is_wide);
	if (layout->start)
		add_rows(rows, layout->start, true, is_wide);
	return rows;
}

/* The columns that the parts of a key take. */
struct part_columns {
	unsigned count;
	uint64_t loops; /* a bit for each of the first MOST_PART_COLUMNS that needs one */
};

static struct part_columns part_columns_of(const GArray *rows, const struct selector *selector)
{
	struct part_columns columns = {0};

	for (unsigned i = 0; i < rows->len; i++) {
		const struct site_layout *site = g_array_index(rows, struct place_row, i).site;
		g_autoptr(GPtrArray) recorded = with_parts(side_field(site, selector));

		for (unsigned j = 1; j < recorded->len; j++) {
			const struct field_layout *part = recorded->pdata[j];

			columns.count = MAX(columns.count, j);
			if (j <= MOST_PART_COLUMNS && !part->field->number)
				columns.loops |= UINT64_C(1) << (j - 1);
		}
	}
	return columns;
}

bool places_can_hold(const struct aggregation *aggregation, const struct event_layout *layout)
{
	g_autoptr(GArray) rows = rows_of(layout, false);
	unsigned count = 0, loops = 0;

	for (unsigned i = 0; i < aggregation->key_count; i++) {
		struct part_columns columns = part_columns_of(rows, &aggregation->keys[i]);

		count += columns.count;
		loops += __builtin_popcountll(columns.loops);
	}
	return count <= MOST_PART_COLUMNS && loops <= MOST_PART_LOOPS;
}

/* Sets `has_process` too. */
static bool needs_context(struct places *places, const GArray *rows,
			  const struct selector *selector)
{
	bool is_needed = false;

	for (unsigned i = 0; i < rows->len; i++) {
		const struct site_layout *site = g_array_index(rows, struct place_row, i).site;
		const struct record_value *context = context_of(site, side_field(site, selector));

		is_needed |= context != NULL;
		places->has_process |= context == &site->record.process;
	}
	return is_needed;
}

static void add_column(struct places *places, const struct selector *selector, bool is_context)
{
	places->columns[places->column_count++] =
		(struct place_column){.selector = *selector, .is_context = is_context};
}

static void choose_columns(struct places *places, const struct aggregation *aggregation,
			   const GArray *rows)
{
	for (unsigned i = 0; i < aggregation->key_count; i++) {
		const struct selector *key = &aggregation->keys[i];

		if (has_column(key))
			add_column(places, key, false);
		for (unsigned part = part_columns_of(rows, key).count; part; part--)
			places->columns[places->column_count++] =
				(struct place_column){.selector = *key, .part = part};
		if (needs_context(places, rows, key))
			add_column(places, key, true);
	}
	places->key_columns = places->column_count;
	if (aggregation->value_name && has_column(&aggregation->value))
		add_column(places, &aggregation->value, false);
}

struct places *places_new(const struct aggregation *aggregation, const struct event_layout *layout,
			  bool has_wide_scratch, GError **error)
{
	owned(places) places = g_new0(struct places, 1);
	g_autoptr(GArray) rows = rows_of(layout, has_wide_scratch);

	places->first_begin_row = layout->start ? layout->plan->sites->len : 0;
	places->rows = rows->len;
	choose_columns(places, aggregation, rows);
	if (!places->column_count)
		return g_steal_pointer(&places);

	places->map = map_new_shared(
		"places", sizeof(struct place) * places->column_count * places->rows, error);
	if (!places->map)
		return NULL;

	struct place *place = (struct place *)places->map->memory;
	for (unsigned i = 0; i < rows->len; i++)
		for (unsigned j = 0; j < places->column_count; j++)
			*place++ = find_place(g_array_index(rows, struct place_row, i), i,
					      &places->columns[j]);
	return g_steal_pointer(&places);
}

void places_free(struct places *places)
{
	g_clear_pointer(&places->map, map_free);
	g_free(places);
}
