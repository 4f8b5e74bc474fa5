/*
 * If a function never reads a parameter, or replaces it before it does, LLVM lets its callers pass
 * anything there. The register or stack slot is still set aside, but holds rubbish. So in code that
 * LLVM optimised, each part of a parameter needs a sign that what arrives there is used: that DWARF
 * mentions the register or the slot, or that the code reads the register.
 */
#include "resolver/value/abi/unused_parameters.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"
#include "resolver/value/location/cfa.h"
#include "resolver/value/location/locate.h"

#define MOST_ROWS 256

bool stays_in_memory(const struct variable *parameter)
{
	return parameter->location_kind == LOCATION_SINGLE &&
	       parameter->value.location.pieces->in_memory;
}

bool is_described_later(const struct variable *parameter, const struct argument *argument)
{
	return argument->shape.passing == PASSING_BLOCK && argument->is_indirect &&
	       parameter->location_kind == LOCATION_UNLISTED;
}

bool register_is_idle(const struct pc_context *context, unsigned number)
{
	return context->lookups && context->lookups->argument_is_idle &&
	       context->lookups->argument_is_idle(context, number);
}

/* LLVM may give a struct from the entry on the slot to which the prologue will copy it. */
static bool is_described_as_copied(const struct pc_context *context,
				   const struct variable *parameter,
				   const struct argument *argument)
{
	const struct piece *piece = parameter->value.location.pieces;
	int64_t offset;

	return argument->shape.is_aggregate && !argument->is_indirect && piece->in_memory &&
	       term_is_register(term_base(piece->term, &offset), context->arch->stack_pointer);
}

static bool register_is_used(const struct pc_context *context, const struct variable *parameter,
			     const struct argument *argument, unsigned number)
{
	if (!stays_in_memory(parameter) && !is_described_later(parameter, argument))
		return location_uses(parameter->value.location, number) ||
		       (is_described_as_copied(context, parameter, argument) &&
			!register_is_idle(context, number));
	return (argument->is_indirect && stays_in_memory(parameter)) ||
	       !register_is_idle(context, number);
}

static bool is_slot(const struct term *address, const struct term *cfa, const struct part *part)
{
	int64_t offset;
	int64_t cfa_offset;

	address = term_base(address, &offset);
	cfa = term_base(cfa, &cfa_offset);
	return cfa->kind == TERM_REGISTER && term_is_register(address, cfa->number) &&
	       (uint64_t)offset - (uint64_t)cfa_offset == part->at;
}

/* A first statement such as `n += 100` leaves a value that is computed from the slot. */
static bool comes_from_slot(const struct piece *piece, const struct term *cfa,
			    const struct part *part)
{
	const struct term *term = piece->term;

	if (piece->in_memory)
		return is_slot(term, cfa, part);
	while (term->kind == TERM_OPERATION)
		term = term->left;
	return term->kind == TERM_LOAD && is_slot(term->left, cfa, part);
}

static bool is_as_on_entry(const struct arch *arch, const struct term *cfa)
{
	int64_t offset;

	return term_is_register(term_base(cfa, &offset), arch->stack_pointer) &&
	       offset == arch_entry_frame_size(arch);
}

/*
 * Whether the first location that DWARF gives a scalar is the one that it was passed in. LLVM
 * counts from the stack pointer as the prologue leaves it, and may put the prologue after some
 * statements.
 */
static bool starts_in_slot(struct variable_scope *scope, const struct variable *parameter,
			   const struct part *part)
{
	struct pc_context later = *scope->frame.context;
	Dwarf_Die die = parameter->die;
	bool is_if_frameless = false;
	Dwarf_Addr entry;
	struct rows rows;

	if (!die_entry(later.function, &entry))
		return false;
	later.list_shift = 0;

	size_t first = rows_find(later.function, prologue_end(later.function, entry), &rows);
	for (size_t i = first; i < rows.count && i < first + MOST_ROWS; i++) {
		struct frame_state frame = {
			.context = &later, .arena = scope->frame.arena, .view = LAST_VIEW};

		later.pc = row_address(&rows, i);
		if (dwarf_haspc(later.function, later.pc) != 1)
			break;

		const struct piece *piece =
			location_piece(locate_variable(&frame, &die, NULL), 8 * part->offset, 1);
		if (!piece || piece->term->kind == TERM_UNKNOWN)
			continue;

		const struct term *cfa = frame_cfa(&frame);
		bool is_there = comes_from_slot(piece, cfa, part);
		if (!is_as_on_entry(later.arch, cfa) ||
		    (is_there && parameter->location_kind != LOCATION_SINGLE))
			return is_there;
		is_if_frameless |= is_there;
	}
	return is_if_frameless;
}

static bool part_is_used(struct variable_scope *scope, const struct variable *parameter,
			 const struct argument *argument, const struct part *part)
{
	if (part->kind == PART_REGISTER)
		return register_is_used(scope->frame.context, parameter, argument, part->at);
	if (parameter->location_kind == LOCATION_NONE)
		return false;
	return part->kind != PART_STACK || argument->shape.is_aggregate ||
	       starts_in_slot(scope, parameter, part);
}

static bool is_passed_whole(const struct pc_context *context,
			    const struct compiler_traits *compilation,
			    const struct variable *parameter, const struct argument *argument)
{
	if (!context->arch->clang_keeps_structs_whole || !strstr(compilation->producer, "clang"))
		return false;
	for (unsigned i = 0; i < argument->part_count; i++)
		if (argument->parts[i].kind == PART_REGISTER &&
		    register_is_used(context, parameter, argument, argument->parts[i].at))
			return true;
	return false;
}

void forget_unused_parts(struct variable_scope *scope, const struct compiler_traits *compilation,
			 const struct variable *parameter, struct argument *argument)
{
	unsigned kept = 0;

	if (is_passed_whole(scope->frame.context, compilation, parameter, argument))
		return;
	for (unsigned i = 0; i < argument->part_count; i++)
		if (part_is_used(scope, parameter, argument, &argument->parts[i]))
			argument->parts[kept++] = argument->parts[i];
	argument->part_count = kept;
}
