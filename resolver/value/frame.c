#include "resolver/value/frame.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

/* DWARF states the view of one entry. Where there are more, each has a row at the function's name.
 */
static unsigned view_of_inlined_entry(const struct pc_context *context, Dwarf_Addr entry)
{
	uint64_t view;

	if (context->pc == entry && die_read(context->function, DW_AT_GNU_entry_view, &view))
		return view;
	return view_of_line(context->function, context->pc, die_line(context->function));
}

struct frame frame_at(const struct pc_context *context, struct pool *pool)
{
	struct frame frame = {.context = context, .pool = pool, .view = LAST_VIEW};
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

const struct term *frame_register(const struct frame *frame, uint64_t number)
{
	const struct drift *drift = &frame->context->drift;
	const struct term *term =
		term_register(frame->pool, arch_register_name(frame->context->arch, number));

	if (number >= G_N_ELEMENTS(drift->added))
		return term;
	if (drift->unknown >> number & 1)
		return term_unknown(frame->pool, "its register changes where the site had to move");
	return term_add(term, -(int64_t)drift->added[number]);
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
	const struct pc_context *context = frame->context;
	const struct term *stack = frame_register(frame, context->arch->stack_pointer);
	const struct term *cfa = NULL;
	Dwarf_Addr dwarf_bias;
	Dwarf_Addr bias = 0;

	if (context->pc_kind == PC_RETURNED)
		return stack;
	if (frame->at_entry || context->pc_kind == PC_RETURNING)
		return term_add(stack, arch_entry_frame_size(context->arch));
	if (context->module && dwfl_module_getdwarf(context->module, &dwarf_bias)) {
		Dwarf_CFI *cfi = dwfl_module_dwarf_cfi(context->module, &bias);

		cfa = cfa_from(frame, cfi, context->pc + dwarf_bias - bias);
		if (!cfa) {
			cfi = dwfl_module_eh_cfi(context->module, &bias);
			cfa = cfa_from(frame, cfi, context->pc + dwarf_bias - bias);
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
	const struct arch *arch = frame->context->arch;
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
	if (!frame->context->function || !find_frame_owner(frame->context->function, &owner) ||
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
	return frame->context->in_kernel ? term_constant(frame->pool, address)
					 : term_static(frame->pool, address);
}

const struct term *frame_link_address(const struct frame *frame, Dwarf_Addr address)
{
	const struct pc_context *context = frame->context;
	enum storage storage = context->lookups && context->lookups->storage
				       ? context->lookups->storage(context, address)
				       : STORAGE_STATIC;
	uint64_t moved = address;

	if (storage != STORAGE_STATIC)
		return term_unknown(frame->pool, storage_text(storage));
	if (!address)
		return term_unknown(frame->pool, optimised_out); /* the linker dropped it */
	if ((context->in_kernel && !context->address) ||
	    (context->lookups && context->lookups->relocate &&
	     !context->lookups->relocate(context, address, &moved)))
		return term_unknown(frame->pool, "its run-time address is not known");
	return frame_address(frame, moved);
}

bool pc_is_returning(const struct pc_context *context)
{
	return context->pc_kind == PC_RETURNED || context->pc_kind == PC_RETURNING;
}
