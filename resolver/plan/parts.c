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
