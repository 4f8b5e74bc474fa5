#include "resolver/symbol/dwarf/line_table.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>

#define MAX_PROLOGUE_ROWS 64

Dwarf_Addr row_address(const struct rows *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows->lines, index), &address);
	return address;
}

static unsigned row_line(const struct rows *rows, size_t index)
{
	int line = 0;

	dwarf_lineno(dwarf_onesrcline(rows->lines, index), &line);
	return line;
}

static bool row_has(const struct rows *rows, size_t index, int (*get)(Dwarf_Line *, bool *))
{
	bool flag = false;

	get(dwarf_onesrcline(rows->lines, index), &flag);
	return flag;
}

size_t rows_find(Dwarf_Die *function, Dwarf_Addr address, struct rows *rows)
{
	Dwarf_Die unit;
	size_t low = 0;

	if (!dwarf_diecu(function, &unit, NULL, NULL) ||
	    dwarf_getsrclines(&unit, &rows->lines, &rows->count) != 0)
		rows->count = 0;
	for (size_t high = rows->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (row_address(rows, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low < rows->count && row_has(rows, low, dwarf_lineendsequence))
		low++;
	return low;
}

unsigned view_of_line(Dwarf_Die *function, Dwarf_Addr address, unsigned line)
{
	struct rows rows;
	size_t first = rows_find(function, address, &rows);

	for (size_t i = first; i < rows.count && row_address(&rows, i) == address; i++)
		if (row_line(&rows, i) == line && row_has(&rows, i, dwarf_linebeginstatement))
			return i - first;
	return LAST_VIEW;
}

Dwarf_Addr address_of_view(Dwarf_Die *function, Dwarf_Addr address, uint64_t view)
{
	struct rows rows;
	size_t first = rows_find(function, address, &rows);
	size_t next = first;

	while (next < rows.count && row_address(&rows, next) == address)
		next++;
	return view > next - first && next < rows.count ? row_address(&rows, next) : address;
}

bool block_has_line(Dwarf_Die *block, unsigned line)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	Dwarf_Die child;
	struct rows rows;

	for_each_child (&child, block)
		if (die_number(&child, DW_AT_call_line) == line)
			return true;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(block, next, &base, &start, &end)) > 0;) {
		size_t i = rows_find(block, start, &rows);

		/* Of the rows at one address, only the last is about the instruction there. */
		for (; i + 1 < rows.count && row_address(&rows, i) < end; i++)
			if (row_line(&rows, i) == line &&
			    row_address(&rows, i + 1) != row_address(&rows, i))
				return true;
	}
	return false;
}

bool has_prologue(Dwarf_Die *function, Dwarf_Addr entry)
{
	struct rows rows;

	for (size_t i = rows_find(function, entry, &rows);
	     i < rows.count && dwarf_haspc(function, row_address(&rows, i)) == 1; i++)
		if (row_has(&rows, i, dwarf_lineprologueend))
			return true;
	return false;
}

Dwarf_Addr prologue_end(Dwarf_Die *function, Dwarf_Addr entry)
{
	struct rows rows;
	size_t first = rows_find(function, entry, &rows);
	Dwarf_Addr second = entry;

	for (size_t i = first; i < rows.count && i < first + MAX_PROLOGUE_ROWS; i++) {
		Dwarf_Addr address = row_address(&rows, i);

		if (dwarf_haspc(function, address) != 1)
			break;
		if (row_has(&rows, i, dwarf_lineprologueend))
			return address;
		if (second == entry)
			second = address;
	}
	return second;
}
