/* Reads a value out of a hit's block, and names the numbers that have names. */
#include "fs/event/field_value.h"

static struct text decode_string(const struct hit *hit, const struct field_layout *layout)
{
	struct record_string string = record_string(&layout->value, hit->values);
	const char *bytes = (const char *)hit->values + string.offset;
	bool has_nuls = layout->field->length || layout->field->style == STYLE_STRINGS;

	return (struct text){bytes, has_nuls ? string.length : strnlen(bytes, string.length)};
}

void field_value_decode(struct field_value *value, const struct hit *hit,
			const struct field_layout *layout)
{
	const struct record_value *recorded = &layout->value;

	*value = (struct field_value){.field = layout->field, .layout = layout, .hit = *hit};
	if (!recorded->size || record_status(recorded, hit->values) == VALUE_FAULTED)
		return;
	value->kind = layout->field->kind;
	value->is_array = layout->is_array;
	value->is_cut = record_status(recorded, hit->values) == VALUE_CUT;
	value->is_partial = record_status(recorded, hit->values) == VALUE_PARTIAL;
	if (record_size_varies(layout->field))
		value->text = decode_string(hit, layout);
	else if (value->is_array)
		value->text =
			(struct text){(const char *)hit->values + recorded->offset, recorded->size};
	else
		value->number = record_number(recorded, hit->values);
}

static const char *symbol_name(const struct hit *hit, uint64_t address, enum field_style style)
{
	const struct site_layout *site = hit->site;
	struct target *target = site->event_layout->target;
	uint64_t offset;

	if (style == STYLE_SYMSTR || site->event_layout->plan->kind != PLAN_PROGRAM)
		return record_address_name(&site->record, hit->values, address, style);
	if (!target || !address ||
	    !target_file_offset(target, address, record_number(&site->record.address, hit->values),
				site->site->file_offset, &address))
		return NULL;

	const char *name = target_symbolize(target, address, &offset);
	return name && offset == 0 ? name : NULL;
}

const char *field_value_name(const struct field_value *value)
{
	if (value->kind == FIELD_SYMBOL)
		return symbol_name(&value->hit, value->number, value->field->style);

	const GArray *enumerators = value->kind == FIELD_ENUM ? value->field->enumerators : NULL;
	for (unsigned i = 0; enumerators && i < enumerators->len; i++) {
		const struct enumerator *enumerator =
			&g_array_index(enumerators, struct enumerator, i);

		if ((uint64_t)enumerator->value == value->number)
			return enumerator->name;
	}
	return NULL;
}

bool field_value_is_signed(const struct field_value *value)
{
	return value->kind == FIELD_SIGNED ||
	       (value->kind == FIELD_ENUM && value->field->is_signed);
}

double field_value_as_double(const struct field_value *value)
{
	union {
		uint32_t bits;
		float number;
	} single = {.bits = (uint32_t)value->number};
	union {
		uint64_t bits;
		double number;
	} twice = {.bits = value->number};

	return value->field->size == sizeof(float) ? single.number : twice.number;
}
