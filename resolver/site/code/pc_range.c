/* DWARF's address ranges, turned into the image's addresses. */
#include "resolver/site/code/pc_range.h"

void die_ranges(const struct debug *debug, Dwarf_Die *die, GArray *ranges)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct pc_range range;

		if (start <= 1 || start > end || !debug_to_image(debug, start, &range.start))
			continue;
		range.end = range.start + (end - start);
		g_array_append_val(ranges, range);
	}
}

bool ranges_contain(const GArray *ranges, uint64_t address)
{
	for (size_t i = 0; i < ranges->len; i++) {
		const struct pc_range *range = &g_array_index(ranges, struct pc_range, i);

		if (address >= range->start && address < range->end)
			return true;
	}
	return false;
}
