#include "resolver/plan/parts.h"

unsigned parts_end(const GPtrArray *fields, unsigned index)
{
	unsigned depth = ((const struct field *)fields->pdata[index])->depth;

	do
		index++;
	while (index < fields->len && ((const struct field *)fields->pdata[index])->depth > depth);
	return index;
}

bool part_applies(const struct field *whole, const struct field *part, uint64_t number)
{
	if (whole->shape == SHAPE_VARIANT)
		return number == part->when;
	return whole->shape != SHAPE_LIST || number > part->when;
}

bool part_stands_alone(const struct field *whole, const struct field *part)
{
	for (unsigned i = 0; whole->enumerators && i < whole->enumerators->len; i++)
		if ((uint64_t)g_array_index(whole->enumerators, struct enumerator, i).value ==
		    part->when)
			return false;
	return whole->shape == SHAPE_VARIANT;
}

unsigned count_parts(const GPtrArray *fields, unsigned index)
{
	unsigned end = parts_end(fields, index);
	unsigned count = 0;

	for (unsigned i = index + 1; i < end; i = parts_end(fields, i))
		count++;
	return count;
}

const char *first_plain_part(const GPtrArray *fields, unsigned index)
{
	for (unsigned i = index + 1, end = parts_end(fields, index); i < end; i++) {
		const struct field *part = fields->pdata[i];

		if (part->kind != FIELD_UNKNOWN && !field_is_whole(part))
			return part->name;
	}
	return NULL;
}
