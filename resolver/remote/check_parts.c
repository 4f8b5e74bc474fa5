/* What resolver/plan/plan.h promises of fields with parts. */
#include "resolver/remote/check_parts.h"

#include "resolver/plan/parts.h"
#include "resolver/value/args/field_name.h"

#include <string.h>

static bool shape_is_sound(const struct field *field)
{
	if (field->shape == SHAPE_PLAIN)
		return true;
	return field->shape <= SHAPE_TUPLE && field->number && !field->is_signed &&
	       field->style == STYLE_PLAIN &&
	       field->kind == (field->shape == SHAPE_VARIANT ? FIELD_ENUM : FIELD_UNSIGNED);
}

/* The room for an event's text is reckoned from names, so a label is no longer than its name. */
static bool label_is_sound(const struct field *part)
{
	return !part->label || (*part->label && can_name_field(part->label) &&
				strlen(part->label) <= strlen(part->name));
}

static bool whole_is_sound(const GPtrArray *fields, unsigned index)
{
	const struct field *whole = fields->pdata[index];
	unsigned end = parts_end(fields, index);

	for (unsigned i = index + 1, count = 0; i < end; i = parts_end(fields, i), count++) {
		const struct field *part = fields->pdata[i];

		if (!whole->shape || part->depth != whole->depth + 1 || !part->is_hidden ||
		    part->task_word || (whole->shape == SHAPE_LIST && part->when != count))
			return false;
	}
	return true;
}

bool parts_are_sound(const struct site *site)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (field->depth > (i ? MOST_PART_DEPTH + 1 : 0) || !shape_is_sound(field) ||
		    !label_is_sound(field) || !whole_is_sound(site->fields, i))
			return false;
	}
	return true;
}
