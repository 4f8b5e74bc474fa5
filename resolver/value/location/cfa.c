/*
 * The stack pointer moves while a function runs, so arguments on the stack, and most locals, are
 * described from the CFA, which does not. At the entry and at a return it is a fixed distance from
 * the stack pointer. Anywhere else the rule for it comes from the call frame information (CFI) in
 * .debug_frame or .eh_frame.
 */
#include "resolver/value/location/cfa.h"

#include "resolver/value/location/expression.h"

#include <stdlib.h>

static const struct term *cfa_from(const struct frame_state *frame, Dwarf_CFI *cfi,
				   Dwarf_Addr address)
{
	Dwarf_Frame *rules;
	struct expression rule = {0};
	const struct term *cfa = NULL;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &rules) != 0)
		return NULL;
	if (dwarf_frame_cfa(rules, &rule.operations, &rule.count) == 0 && rule.count)
		cfa = expression_evaluate(frame, &rule).pieces->term;
	free(rules);
	return cfa;
}

const struct term *frame_cfa(const struct frame_state *frame)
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
	return cfa ?: term_unknown(frame->arena, "no call frame information covers this address");
}
