#include "resolver/value/frame.h"

#include "resolver/symbol/die.h"

#include <dwarf.h>
#include <stdlib.h>

#define LAST_VIEW UINT_MAX
#define MAX_PROLOGUE_ROWS 64

struct rows {
	Dwarf_Lines *lines;
	size_t count;
};

static Dwarf_Addr row_address(const struct rows *rows, size_t index)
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

/* Returns the index of the first row of the line table at or after an address. */
static size_t find_rows(Dwarf_Die *function, Dwarf_Addr address, struct rows *rows)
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

/* A row's view is the number of rows before it at the same address. */
static unsigned view_of_line(const struct spot *spot)
{
	struct rows rows;
	size_t first = find_rows(spot->function, spot->pc, &rows);

	for (size_t i = first; i < rows.count && row_address(&rows, i) == spot->pc; i++)
		if (row_line(&rows, i) == spot->line && row_has(&rows, i, dwarf_linebeginstatement))
			return i - first;
	return LAST_VIEW;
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
		size_t i = find_rows(block, start, &rows);

		/* Of the rows at one address, only the last is about the instruction there. */
		for (; i + 1 < rows.count && row_address(&rows, i) < end; i++)
			if (row_line(&rows, i) == line &&
			    row_address(&rows, i + 1) != row_address(&rows, i))
				return true;
	}
	return false;
}

/* Where the line table marks it; failing that, at the function's second address. */
static Dwarf_Addr prologue_end(Dwarf_Die *function, Dwarf_Addr entry)
{
	struct rows rows;
	size_t first = find_rows(function, entry, &rows);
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

struct frame frame_at(const struct spot *spot, struct pool *pool)
{
	struct frame frame = {.spot = spot, .pool = pool, .view = LAST_VIEW};
	Dwarf_Addr entry;

	if (spot->moment == MOMENT_ENTRY) {
		frame.at_entry = frame.in_prologue = true;
		frame.view = 0;
	}
	if (!spot->function || !die_entry(spot->function, &entry))
		return frame;
	if (spot->moment == MOMENT_INLINED_ENTRY && spot->pc == entry)
		frame.view = die_read_or(spot->function, DW_AT_GNU_entry_view, LAST_VIEW);
	if (spot->moment == MOMENT_LINE)
		frame.view = view_of_line(spot);
	if ((spot->moment == MOMENT_LINE || spot->moment == MOMENT_OFFSET) &&
	    dwarf_tag(spot->function) == DW_TAG_subprogram && spot->pc >= entry) {
		frame.at_entry = spot->pc == entry;
		frame.in_prologue =
			frame.at_entry || spot->pc < prologue_end(spot->function, entry);
	}
	return frame;
}

const struct term *frame_register(const struct frame *frame, uint64_t number)
{
	return term_register(frame->pool, arch_register_name(frame->spot->arch, number));
}

static const struct term *cfa_from(struct frame *frame, Dwarf_CFI *cfi, Dwarf_Addr address)
{
	Dwarf_Frame *rules;
	Dwarf_Op *operations;
	size_t count;
	const struct term *cfa = NULL;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &rules) != 0)
		return NULL;
	if (dwarf_frame_cfa(rules, &operations, &count) == 0 && count)
		cfa = expression_evaluate(frame, NULL, operations, count, 0).pieces->term;
	free(rules);
	return cfa;
}

const struct term *frame_cfa(struct frame *frame)
{
	const struct spot *spot = frame->spot;
	const struct term *stack = frame_register(frame, spot->arch->stack_pointer);
	const struct term *cfa = NULL;
	Dwarf_Addr dwarf_bias;
	Dwarf_Addr bias = 0;

	if (spot->moment == MOMENT_RETURNED)
		return stack;
	if (frame->at_entry || spot->moment == MOMENT_RETURNING)
		return term_add(stack, arch_entry_frame_size(spot->arch));
	if (spot->module && dwfl_module_getdwarf(spot->module, &dwarf_bias)) {
		Dwarf_CFI *cfi = dwfl_module_dwarf_cfi(spot->module, &bias);

		cfa = cfa_from(frame, cfi, spot->pc + dwarf_bias - bias);
		if (!cfa) {
			cfi = dwfl_module_eh_cfi(spot->module, &bias);
			cfa = cfa_from(frame, cfi, spot->pc + dwarf_bias - bias);
		}
	}
	return cfa ?: term_unknown(frame->pool, "no call frame information covers this address");
}

/* An inlined instance lives in the frame of the function that it was inlined into. */
static bool find_frame_owner(Dwarf_Die *function, Dwarf_Die *owner)
{
	g_autofree Dwarf_Die *scopes = NULL;

	*owner = *function;
	if (dwarf_tag(owner) == DW_TAG_subprogram)
		return true;

	int count = dwarf_getscopes_die(function, &scopes);
	for (int i = 0; i < count; i++) {
		*owner = scopes[i];
		if (dwarf_tag(owner) == DW_TAG_subprogram)
			return true;
	}
	return false;
}

/* A base that is a plain register holds only between the prologue and the epilogue. */
static bool base_register_holds(struct frame *frame, const struct term *base)
{
	const struct arch *arch = frame->spot->arch;
	const char *stack = arch->registers[arch->stack_pointer];
	int64_t offset;

	if (frame->in_prologue)
		return false;

	const struct term *cfa = term_base(frame_cfa(frame), &offset);
	return term_is_register(base, stack) || !term_is_register(cfa, stack) ||
	       offset > 2L * arch_entry_frame_size(arch);
}

const struct term *frame_base(struct frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Die owner;
	Dwarf_Op *operations;
	size_t count;

	if (frame->base)
		return frame->base;
	frame->base = term_unknown(frame->pool, "the function's frame is not set up here");
	if (!frame->spot->function || !find_frame_owner(frame->spot->function, &owner) ||
	    !dwarf_attr(&owner, DW_AT_frame_base, &attribute))
		return frame->base;

	enum location_kind kind = location_select(frame, &owner, &attribute, &operations, &count);
	if (kind != LOCATION_SINGLE && kind != LOCATION_LISTED)
		return frame->base;

	const struct piece *base =
		expression_evaluate(frame, &attribute, operations, count, 0).pieces;
	if (base->in_memory || base_register_holds(frame, base->term))
		frame->base = base->term;
	return frame->base;
}

const struct term *frame_address(const struct frame *frame, uint64_t address)
{
	return frame->spot->in_kernel ? term_constant(frame->pool, address)
				      : term_static(frame->pool, address);
}

const struct term *frame_link_address(const struct frame *frame, Dwarf_Addr address)
{
	const struct spot *spot = frame->spot;
	uint64_t moved = address;

	if (!address)
		return term_unknown(frame->pool, optimised_out); /* the linker dropped it */
	if ((spot->in_kernel && !spot->address) ||
	    (spot->lookups && spot->lookups->relocate &&
	     !spot->lookups->relocate(spot, address, &moved)))
		return term_unknown(frame->pool, "its run-time address is not known");
	return frame_address(frame, moved);
}

bool spot_is_returning(const struct spot *spot)
{
	return spot->moment == MOMENT_RETURNED || spot->moment == MOMENT_RETURNING;
}
