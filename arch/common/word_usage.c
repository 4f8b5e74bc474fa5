#include "arch/common/word_usage.h"

unsigned word_usage(const struct usage_form *form, struct machine_code code, unsigned number)
{
	uint32_t word = code.size >= 4 ? code_number(code.bytes, 4) : 0;
	uint32_t fields = 0;

	while ((word & form->mask) != form->value)
		form++;
	if (!form->mask)
		return USAGE_UNKNOWN;
	for (unsigned shift = 0; shift < 32; shift++)
		fields |= (uint32_t)((word >> shift & 31) == number) << shift;
	return (fields & form->reads ? USAGE_READS : 0) |
	       (fields & form->writes ? USAGE_WRITES : 0) |
	       (fields & form->spoils ? USAGE_SPOILS : 0);
}
