/*
 * What DWARF says of a variable depends on more than the address. In the prologue, the slots that
 * it names are not filled yet. And several statements can share one address, each with its own
 * "view" of the variables (see location_list.c). frame_at works out both from the line table.
 *
 * A site may also have been moved to a nearby instruction that takes a probe. Registers are then
 * corrected by what the instructions in between add to them, or else are unknown.
 */
#include "resolver/value/location/frame.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"
#include "resolver/value/location/location.h"

#include <dwarf.h>

/*
 * DWARF states the view for only one entry of an inlined copy. Any other has a row in the line
 * table for the line on which the function is declared.
 */
static unsigned view_of_inlined_entry(const struct pc_context *context, Dwarf_Addr entry)
{
	uint64_t view;

	if (context->pc == entry && die_read(context->function, DW_AT_GNU_entry_view, &view))
		return view;
	return view_of_line(context->function, context->pc, die_line(context->function));
}

struct frame_state frame_at(const struct pc_context *context, struct arena *arena)
{
	struct frame_state frame = {.context = context, .arena = arena, .view = LAST_VIEW};
	Dwarf_Addr entry;

	if (context->pc_kind == PC_ENTRY) {
		frame.at_entry = frame.in_prologue = true;
		frame.view = 0;
	}
	if (!context->function || !die_entry(context->function, &entry))
		return frame;
	if (context->pc_kind == PC_INLINED_ENTRY)
		frame.view = view_of_inlined_entry(context, entry);
	if (context->pc_kind == PC_LINE)
		frame.view = view_of_line(context->function, context->pc, context->line);
	if ((context->pc_kind == PC_LINE || context->pc_kind == PC_OFFSET) &&
	    dwarf_tag(context->function) == DW_TAG_subprogram && context->pc >= entry) {
		frame.at_entry = context->pc == entry;
		frame.in_prologue =
			frame.at_entry || context->pc < prologue_end(context->function, entry);
	}
	return frame;
}

const struct term *frame_register(const struct frame_state *frame, uint64_t number)
{
	const struct register_deltas *deltas = &frame->context->deltas;
	const struct term *term =
		term_register(frame->arena, arch_dwarf_register(frame->context->arch, number));

	if (number >= G_N_ELEMENTS(deltas->added))
		return term;
	if (deltas->unknown >> number & 1)
		return term_unknown(frame->arena,
				    "its register changes where the site had to move");
	return term_add(term, -(int64_t)deltas->added[number]);
}

const struct term *frame_address(const struct frame_state *frame, uint64_t address)
{
	return frame->context->in_kernel ? term_constant(frame->arena, address)
					 : term_static(frame->arena, address);
}

const struct term *frame_link_address(const struct frame_state *frame, Dwarf_Addr address)
{
	const struct pc_context *context = frame->context;
	enum storage storage = context->lookups && context->lookups->storage
				       ? context->lookups->storage(context, address)
				       : STORAGE_STATIC;
	uint64_t moved = address;

	if (storage != STORAGE_STATIC)
		return term_unknown(frame->arena, storage_text(storage));
	if (!address)
		return term_unknown(frame->arena, optimised_out); /* the linker dropped it */
	if ((context->in_kernel && !context->address) ||
	    (context->lookups && context->lookups->relocate &&
	     !context->lookups->relocate(context, address, &moved)))
		return term_unknown(frame->arena, "its run-time address is not known");
	return frame_address(frame, moved);
}

const struct term *frame_goroutine(const struct frame_state *frame)
{
	int number = frame->context->arch->goroutine_register;

	return frame->context->is_go && number != NO_REGISTER ? frame_register(frame, number)
							      : NULL;
}
