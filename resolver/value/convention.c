/*
 * Two things say where a parameter is at a function's entry, and each can be wrong. DWARF may name
 * a slot that the prologue has yet to fill; the calling convention does not bind an optimiser that
 * sees every caller. So the convention is followed unless something shows that the function departs
 * from it, and DWARF is then believed only where it describes the entry itself.
 */
#include "resolver/symbol/die.h"
#include "resolver/value/scope.h"
#include "resolver/value/shape.h"

#include <dwarf.h>
#include <string.h>

static const char cannot_tell[] = "where it is on entry cannot be told";

struct origin {
	const char *producer;
	bool is_gcc;
	bool is_rust;
	bool is_optimised;
	bool is_external;
	bool is_unusual; /* marked as having a convention of its own */
};

static struct origin origin_of(const struct spot *spot)
{
	struct origin origin = {.producer = "", .is_external = true};
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	if (!spot->function || !dwarf_diecu(spot->function, &unit, NULL, NULL))
		return origin;
	origin.producer =
		dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_producer, &attribute)) ?: "";
	origin.is_gcc = g_str_has_prefix(origin.producer, "GNU ");
	origin.is_rust = dwarf_srclang(&unit) == DW_LANG_Rust;
	origin.is_external = die_flag(spot->function, DW_AT_external);
	origin.is_unusual =
		die_read_or(spot->function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
	if (origin.is_gcc) {
		const char *level = g_strrstr(origin.producer, " -O");

		origin.is_optimised = level ? level[3] != '0' : !strstr(origin.producer, " -");
	} else {
		origin.is_optimised = origin.is_rust ||
				      die_flag(spot->function, DW_AT_call_all_calls) ||
				      die_flag(spot->function, DW_AT_GNU_all_call_sites);
	}
	return origin;
}

/* Go before 1.17, and its assembly since, pass everything on the stack. */
static bool go_uses_registers(const struct spot *spot, const struct origin *origin)
{
	return (!*origin->producer || strstr(origin->producer, "regabi")) &&
	       !(spot->symbol && g_str_has_suffix(spot->symbol, ".abi0"));
}

static struct place place_of_argument(struct scope *scope, const struct argument *argument)
{
	struct frame *frame = &scope->frame;
	struct piece pieces[SHAPE_MAX_SCALARS];

	if (!argument->part_count)
		return place_unknown(frame->pool, cannot_tell);
	for (unsigned i = 0; i < argument->part_count; i++) {
		const struct part *part = &argument->parts[i];

		pieces[i] = (struct piece){.bit_offset = 8 * part->offset,
					   .bit_size = 8 * part->size,
					   .in_memory = part->kind == PART_STACK};
		if (part->kind == PART_STACK)
			pieces[i].term = term_add(frame_cfa(frame), part->at);
		else if (part->kind == PART_REGISTER)
			pieces[i].term = frame_register(frame, part->at);
		else
			pieces[i].term = term_register(frame->pool, NULL);
	}

	struct place place = place_of_pieces(frame->pool, pieces, argument->part_count);
	if (!argument->is_indirect)
		return place;
	return place_in_memory(place_read(place, 0, 8 * frame->spot->arch->word_size), false);
}

static const struct convention *convention_of(const struct spot *spot)
{
	return spot->is_go ? &spot->arch->go : &spot->arch->c;
}

static bool is_argument_register(const struct spot *spot, const struct term *term)
{
	const struct register_list *list = &convention_of(spot)->arguments;

	for (unsigned i = 0; i < list->count; i++)
		if (term_is_register(term, spot->arch->registers[list->numbers[i]]))
			return true;
	return !list->count && term->kind == TERM_REGISTER;
}

static bool describes_entry(const struct scope *scope, const struct origin *origin,
			    const struct variable *parameter)
{
	const struct spot *spot = scope->frame.spot;
	const struct place *place = &parameter->value.place;
	const char *stack = spot->arch->registers[spot->arch->stack_pointer];

	if (!place_is_known(*place) || (!origin->is_optimised && !spot->is_go))
		return false;
	for (unsigned i = 0; i < place->count; i++) {
		const struct piece *piece = &place->pieces[i];
		bool is_single = parameter->location == LOCATION_SINGLE;
		int64_t offset;
		const struct term *base = term_base(piece->term, &offset);

		if (!piece->in_memory || base->kind == TERM_UNKNOWN) {
			if (is_single && base->kind == TERM_REGISTER &&
			    !is_argument_register(spot, base))
				return false;
			continue;
		}
		while (base->kind == TERM_LOAD)
			base = term_base(base->left, &offset);
		if (!term_is_register(base, stack)) {
			if (is_single)
				return false;
		} else if (offset < arch_entry_frame_size(spot->arch) ||
			   !(origin->is_gcc || spot->is_go) ||
			   (is_single && (spot->is_go || spot->arch->c.stack_offset))) {
			/* LLVM counts from the stack pointer as the prologue leaves it. */
			return false;
		}
	}
	return true;
}

static bool contradicts(const struct spot *spot, const struct variable *parameter,
			const struct argument *argument)
{
	const struct piece *piece = parameter->value.place.pieces;

	if (piece->in_memory || piece->term->kind != TERM_REGISTER || !argument->part_count ||
	    argument->is_indirect)
		return false;
	return argument->parts->kind != PART_REGISTER ||
	       !term_is_register(piece->term, spot->arch->registers[argument->parts->at]);
}

static bool convention_holds(const struct scope *scope, const struct origin *origin,
			     const struct call *call)
{
	const struct spot *spot = scope->frame.spot;
	bool is_private = origin->is_optimised && !origin->is_external;

	if (spot->signature_changed || origin->is_unusual ||
	    (is_private && spot->arch->local_calls_differ))
		return false;
	/* Go has no exceptions to its convention, and LLVM marks those of a visible function. */
	if (spot->is_go || (!origin->is_gcc && !is_private && !spot->arch->local_calls_differ))
		return true;
	for (unsigned i = 0; i < call->parameter_count; i++) {
		const struct variable *parameter =
			&g_array_index(scope->parameters, struct variable, i);

		/* LLVM drops or replaces a static function's parameters without renaming it. */
		if (is_private && !origin->is_gcc && call->parameters[i].shape.size &&
		    (parameter->location == LOCATION_NONE ||
		     parameter->location == LOCATION_CONSTANT))
			return false;
		if (describes_entry(scope, origin, parameter) &&
		    contradicts(spot, parameter, &call->parameters[i]))
			return false;
	}
	return true;
}

static bool passes_everything(const struct spot *spot, const struct origin *origin)
{
	return origin->is_gcc || !origin->is_optimised || spot->is_go;
}

static bool place_uses(struct place place, const char *name)
{
	for (unsigned i = 0; i < place.count; i++)
		if (term_uses_register(place.pieces[i].term, name))
			return true;
	return false;
}

/* LLVM lets callers pass anything for what is not used, so each part needs a sign of life. */
static void keep_used_parts(const struct spot *spot, const struct variable *parameter,
			    struct argument *argument)
{
	unsigned kept = 0;

	if (parameter->location == LOCATION_SINGLE && parameter->value.place.pieces->in_memory)
		return;
	for (unsigned i = 0; i < argument->part_count; i++) {
		const struct part *part = &argument->parts[i];

		if (part->kind == PART_REGISTER
			    ? place_uses(parameter->value.place, spot->arch->registers[part->at])
			    : parameter->location != LOCATION_NONE)
			argument->parts[kept++] = *part;
	}
	argument->part_count = kept;
}

/*
 * Without views, what DWARF says of the entry holds after the statements that needed no code:
 * `n += 100` or `a = b`. Only a register that a parameter has to itself is surely as it was passed.
 */
static bool is_as_passed(const struct scope *scope, const struct variable *parameter)
{
	const struct place *place = &parameter->value.place;

	for (unsigned i = 0; i < place->count; i++) {
		const struct term *term = place->pieces[i].term;

		while (term_extension(term))
			term = term->left;
		if (place->pieces[i].in_memory || term->kind == TERM_UNKNOWN ||
		    (term->kind == TERM_CONSTANT && parameter->location != LOCATION_LISTED))
			continue;
		if (term->kind != TERM_REGISTER)
			return false;
		for (unsigned j = 0; j < scope->parameters->len; j++) {
			const struct variable *other =
				&g_array_index(scope->parameters, struct variable, j);

			if (other != parameter && place_uses(other->value.place, term->text))
				return false;
		}
	}
	return true;
}

static struct place place_on_entry(struct scope *scope, const struct origin *origin,
				   const struct variable *parameter, struct argument *argument)
{
	const struct spot *spot = scope->frame.spot;
	bool is_described = describes_entry(scope, origin, parameter);

	/* A line that starts at the entry comes after the statements before it. */
	if (spot->moment != MOMENT_ENTRY &&
	    (is_described || parameter->location != LOCATION_SINGLE))
		return parameter->value.place;
	if (!passes_everything(spot, origin))
		keep_used_parts(spot, parameter, argument);
	if (argument->part_count)
		return place_of_argument(scope, argument);
	if (is_described ? origin->is_gcc || is_as_passed(scope, parameter)
			 : parameter->location != LOCATION_SINGLE &&
				   !place_is_known(parameter->value.place))
		return parameter->value.place;
	return place_unknown(scope->frame.pool, cannot_tell);
}

static bool confirms(struct scope *scope, const struct variable *parameter,
		     const struct argument *argument)
{
	const struct piece *described = parameter->value.place.pieces;
	const struct piece *placed = place_of_argument(scope, argument).pieces;
	int64_t offsets[2];
	const struct term *base = term_base(placed->term, &offsets[0]);

	return base->kind == TERM_REGISTER && described->in_memory == placed->in_memory &&
	       term_is_register(term_base(described->term, &offsets[1]), base->text) &&
	       offsets[0] == offsets[1];
}

/*
 * Go's DWARF leaves out parameters named `_` and a generic function's dictionary, which shift the
 * rest. The convention is sure only up to the last parameter on which the two agree.
 */
static unsigned count_confirmed(struct scope *scope, const struct call *call)
{
	unsigned count = call->parameter_count;

	while (count &&
	       !confirms(scope, &g_array_index(scope->parameters, struct variable, count - 1),
			 &call->parameters[count - 1]))
		count--;
	return count;
}

static void place_parameters(struct scope *scope, const struct origin *origin, struct call *call)
{
	g_autofree struct place *places = g_new(struct place, call->parameter_count + 1);
	unsigned sure =
		scope->frame.spot->is_go ? count_confirmed(scope, call) : call->parameter_count;

	if (!convention_holds(scope, origin, call))
		sure = 0;
	for (unsigned i = 0; i < call->parameter_count; i++) {
		if (i >= sure)
			call->parameters[i].part_count = 0;
		places[i] = place_on_entry(scope, origin,
					   &g_array_index(scope->parameters, struct variable, i),
					   &call->parameters[i]);
	}
	for (unsigned i = 0; i < call->parameter_count; i++)
		g_array_index(scope->parameters, struct variable, i).value.place = places[i];
}

static void place_results(struct scope *scope, const struct origin *origin, const struct call *call)
{
	const struct spot *spot = scope->frame.spot;
	bool may_be_dropped = origin->is_unusual ||
			      (spot->signature_changed && spot->symbol &&
			       (strstr(spot->symbol, ".isra") || strstr(spot->symbol, ".part")));

	for (unsigned i = 0; i < call->result_count; i++)
		g_array_index(scope->results, struct variable, i).value.place =
			may_be_dropped
				? place_unknown(
					  scope->frame.pool,
					  "this copy may not return it; $retval shows the register")
				: place_of_argument(scope, &call->results[i]);
	scope->pops_result =
		spot->arch->callee_pops_result && call->result_count && call->results->is_indirect;
}

static void forget_unfilled_slots(struct scope *scope)
{
	for (unsigned i = 0; i < scope->parameters->len; i++) {
		struct variable *parameter = &g_array_index(scope->parameters, struct variable, i);

		if (parameter->location == LOCATION_SINGLE &&
		    parameter->value.place.pieces->in_memory)
			parameter->value.place =
				place_unknown(scope->frame.pool, "the prologue is still moving it");
	}
}

static struct argument *arguments_of(const struct scope *scope, const GArray *variables)
{
	struct argument *arguments = g_new0(struct argument, variables->len + 1);

	for (unsigned i = 0; i < variables->len; i++)
		shape_of(&arguments[i].shape,
			 g_array_index(variables, struct variable, i).value.type,
			 scope->frame.spot->arch);
	return arguments;
}

void convention_apply(struct scope *scope)
{
	const struct spot *spot = scope->frame.spot;

	if (!scope->frame.at_entry && !spot_is_returning(spot)) {
		if (scope->frame.in_prologue)
			forget_unfilled_slots(scope);
		return;
	}

	struct origin origin = origin_of(spot);
	struct arch arch = *spot->arch;
	g_autofree struct argument *parameters = arguments_of(scope, scope->parameters);
	g_autofree struct argument *results = arguments_of(scope, scope->results);
	struct call call = {&arch, parameters, scope->parameters->len, results,
			    scope->results->len};

	if (spot->is_go && !go_uses_registers(spot, &origin))
		arch.go.arguments.count = arch.go.results.count = arch.go.float_count = 0;
	(origin.is_rust ? call_place_rust : convention_of(spot)->place)(&call);
	if (spot_is_returning(spot))
		place_results(scope, &origin, &call);
	else
		place_parameters(scope, &origin, &call);
}

static struct place place_of_word(struct scope *scope, unsigned number, bool is_result)
{
	const struct spot *spot = scope->frame.spot;
	unsigned size = spot->arch->word_size;
	g_autofree struct argument *words = g_new0(struct argument, number);
	struct call call = {spot->arch, words, is_result ? 0 : number, words, is_result};

	for (unsigned i = 0; i < number; i++)
		shape_of(&words[i].shape, type_word(size), spot->arch);
	convention_of(spot)->place(&call);
	return place_of_argument(scope, &words[number - 1]);
}

struct place convention_argument(struct scope *scope, unsigned number)
{
	const struct syscall_wrapper *wrapper = scope->wrapper;

	if (!wrapper)
		return place_of_word(scope, number, false);
	if (number > SYSCALL_ARGUMENTS)
		return place_unknown(scope->frame.pool, "a system call has six arguments");

	const struct term *registers = place_of_word(scope, 1, false).pieces->term;
	return place_of_term(term_load(term_add(registers, wrapper->offsets[number - 1]),
				       wrapper->argument_size, false));
}

struct place convention_result(struct scope *scope)
{
	return place_of_word(scope, 1, true);
}
