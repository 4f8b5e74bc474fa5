/* Lays out a site's values. Whoever writes a block and whoever reads it both ask here. */
#include "fs/record/values.h"

#define WIDEST_ALIGNMENT sizeof(uint64_t)

uint32_t record_field_size(const struct field *field)
{
	if (field->kind == FIELD_UNKNOWN)
		return 0;
	if (record_size_varies(field))
		return sizeof(struct record_string);
	if (!field->number)
		return field->size * field->count;
	return field->size <= 2 ? field->size : field->size <= 4 ? 4 : 8;
}

static bool shows_symbols(const struct site *site, enum field_style style)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (field->kind == FIELD_SYMBOL && field->style == style)
			return true;
	}
	return false;
}

static struct record_value word_if(bool is_wanted)
{
	return (struct record_value){.size = is_wanted ? sizeof(uint64_t) : 0};
}

static uint32_t alignment_of(const struct record_value *value)
{
	return MIN(value->size & -value->size, WIDEST_ALIGNMENT);
}

/* The most aligned go first, so that none needs padding. Returns where the statuses end. */
static uint32_t assign_offsets(struct record_value *const *values, unsigned count, uint32_t end)
{
	for (uint32_t alignment = WIDEST_ALIGNMENT; alignment; alignment /= 2) {
		for (unsigned i = 0; i < count; i++) {
			if (alignment_of(values[i]) == alignment) {
				values[i]->offset = end;
				end += values[i]->size;
			}
		}
	}
	for (unsigned i = 0; i < count; i++)
		if (values[i]->size)
			values[i]->status_offset = end++;
	return end;
}

void record_layout_init(struct record_layout *layout, const struct plan *plan,
			const struct site *site)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	*layout = (struct record_layout){
		.fields = g_new(struct record_value, site->fields->len),
		.address = word_if(plan->kind == PLAN_PROGRAM && shows_symbols(site, STYLE_PLAIN)),
		.process = word_if(shows_symbols(site, STYLE_SYMSTR)),
		.names = word_if(shows_symbols(site, STYLE_SYMSTR) ||
				 (plan->kind != PLAN_PROGRAM && shows_symbols(site, STYLE_PLAIN))),
	};
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		layout->fields[i] = (struct record_value){
			.size = record_field_size(field),
			.is_signed = field->kind == FIELD_SIGNED || field->is_signed,
		};
		g_ptr_array_add(values, &layout->fields[i]);
	}
	g_ptr_array_add(values, &layout->address);
	g_ptr_array_add(values, &layout->process);
	g_ptr_array_add(values, &layout->names);

	uint32_t saved = site->saved->len * (sizeof(uint64_t) + 1);
	layout->size =
		assign_offsets((struct record_value **)values->pdata, values->len,
			       COMM_SIZE + ((saved + WIDEST_ALIGNMENT - 1) & -WIDEST_ALIGNMENT));
}

void record_layout_clear(struct record_layout *layout)
{
	g_clear_pointer(&layout->fields, g_free);
}

const char *record_address_name(const struct record_layout *layout, const uint8_t *block,
				uint64_t address, enum field_style style)
{
	struct record_string names = record_string(&layout->names, block);

	for (uint32_t at = names.offset; at < names.offset + names.length;) {
		const char *name = (const char *)block + at + sizeof(address) + 1;

		if (load_number(block + at, sizeof(address), false) == address &&
		    block[at + sizeof(address)] == style)
			return name;
		at += sizeof(address) + 1 + strlen(name) + 1;
	}
	return NULL;
}
