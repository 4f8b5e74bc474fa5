#include "fs/event/field_style.h"

#define LONGEST_ERRNO 32

size_t field_style_bound(const struct field *field)
{
	size_t bound = 0;

	if (field->style == STYLE_ERRNO)
		return LONGEST_ERRNO;
	if (field_is_network_address(field))
		return INET_TEXT_SIZE;
	for (unsigned i = 0; field->style == STYLE_FLAGS && i < field->enumerators->len; i++)
		bound += PRINT_BYTE_BOUND *
				 strlen(g_array_index(field->enumerators, struct enumerator, i)
						.name) +
			 sizeof("|");
	return bound;
}
