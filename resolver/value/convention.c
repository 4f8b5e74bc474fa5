#include "resolver/value/convention.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/shape.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static struct origin origin_of(const struct pc_context *context)
{
	struct origin origin = {.producer = "", .is_external = true};
	Dwarf_Die unit;

	if (!context->function || !dwarf_diecu(context->function, &unit, NULL, NULL))
		return origin;
	origin.producer = die_string(&unit, DW_AT_producer) ?: "";
	origin.is_gcc = g_str_has_prefix(origin.producer, "GNU ");
	origin.is_rust = dwarf_srclang(&unit) == DW_LANG_Rust;
	origin.is_external = die_flag(context->function, DW_AT_external);
	origin.is_unusual = die_read_or(context->function, DW_AT_calling_convention,
					DW_CC_normal) != DW_CC_normal;
	if (origin.is_gcc) {
		const char *level = g_strrstr(origin.producer, " -O");

		origin.is_optimised = level ? level[3] != '0' : !strstr(origin.producer, " -");
	} else {
		origin.is_optimised = origin.is_rust ||
				      die_flag(context->function, DW_AT_call_all_calls) ||
				      die_flag(context->function, DW_AT_GNU_all_call_sites);
	}
	return origin;
}

/* Link-time optimisation makes an external function local, which only its symbol shows. */
bool optimiser_sees_all_callers(const struct pc_context *context, const struct origin *origin)
{
	Dwarf_Addr bias;
	GElf_Off offset;
	GElf_Sym symbol;

	if (!origin->is_optimised || !origin->is_external)
		return origin->is_optimised;
	return context->module && dwfl_module_getdwarf(context->module, &bias) &&
	       dwfl_module_addrinfo(context->module, context->pc + bias, &offset, &symbol, NULL,
				    NULL, NULL) &&
	       GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
}

/* Go before 1.17, and its assembly since, pass everything on the stack. */
static bool go_uses_registers(const struct pc_context *context, const struct origin *origin)
{
	return (!*origin->producer || strstr(origin->producer, "regabi")) &&
	       !(context->symbol && g_str_has_suffix(context->symbol, ".abi0"));
}

struct location location_of_argument(struct scope *scope, const struct argument *argument)
{
	struct frame *frame = &scope->frame;
	struct piece pieces[SHAPE_MAX_SCALARS];

	if (!argument->part_count)
		return location_unknown(frame->pool,
					"the calling convention does not say where it is");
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

	struct location location = location_of_pieces(frame->pool, pieces, argument->part_count);
	if (!argument->is_indirect)
		return location;
	return location_in_memory(location_read(location, 0, 8 * frame->context->arch->word_size),
				  false);
}

const struct convention *convention_of(const struct pc_context *context)
{
	return context->is_go ? &context->arch->go : &context->arch->c;
}

/* From LLVM 15, which rustc has from 1.65, a function that loses its result is marked unusual. */
static bool hides_dropped_results(const struct origin *origin)
{
	const char *prefix = origin->is_rust ? "rustc version 1." : "clang version ";
	const char *version = strstr(origin->producer, prefix);

	return version && strtoul(version + strlen(prefix), NULL, 10) < (origin->is_rust ? 65 : 15);
}

static bool any_register_is_idle(const struct pc_context *context, const struct argument *result)
{
	for (unsigned i = 0;
	     context->lookups && context->lookups->result_is_idle && i < result->part_count; i++)
		if (result->parts[i].kind == PART_REGISTER &&
		    context->lookups->result_is_idle(context, result->parts[i].at))
			return true;
	return false;
}

static bool result_may_be_dropped(const struct pc_context *context, const struct origin *origin,
				  const struct call *call)
{
	if (origin->is_unusual)
		return true;
	if (context->signature_changed && context->symbol)
		return strstr(context->symbol, ".isra") || strstr(context->symbol, ".part");
	if (origin->is_gcc || !call->result_count)
		return false;
	if (call->results->is_indirect)
		return !origin->is_rust && optimiser_sees_all_callers(context, origin);
	return hides_dropped_results(origin) && optimiser_sees_all_callers(context, origin) &&
	       any_register_is_idle(context, call->results);
}

static void place_results(struct scope *scope, const struct origin *origin, const struct call *call)
{
	const struct pc_context *context = scope->frame.context;
	bool may_be_dropped = result_may_be_dropped(context, origin, call);

	for (unsigned i = 0; i < call->result_count; i++)
		g_array_index(scope->results, struct variable, i).value.location =
			may_be_dropped
				? location_unknown(
					  scope->frame.pool,
					  "this copy may not return it; $retval shows the register")
				: location_of_argument(scope, &call->results[i]);
	scope->pops_result = context->arch->callee_pops_result && call->result_count &&
			     call->results->is_indirect;
}

static void forget_unfilled_slots(struct scope *scope)
{
	for (unsigned i = 0; i < scope->parameters->len; i++) {
		struct variable *parameter = &g_array_index(scope->parameters, struct variable, i);

		if (parameter->location_kind == LOCATION_SINGLE &&
		    parameter->value.location.pieces->in_memory)
			parameter->value.location = location_unknown(
				scope->frame.pool, "the prologue is still moving it");
	}
}

static struct argument *arguments_of(const struct scope *scope, const GArray *variables)
{
	struct argument *arguments = g_new0(struct argument, variables->len + 1);

	for (unsigned i = 0; i < variables->len; i++)
		shape_of(&arguments[i].shape,
			 g_array_index(variables, struct variable, i).value.type,
			 scope->frame.context->arch);
	return arguments;
}

void convention_apply(struct scope *scope)
{
	const struct pc_context *context = scope->frame.context;

	if (!scope->frame.at_entry && !pc_is_returning(context)) {
		if (scope->frame.in_prologue)
			forget_unfilled_slots(scope);
		return;
	}

	struct origin origin = origin_of(context);
	struct arch arch = *context->arch;
	g_autofree struct argument *parameters = arguments_of(scope, scope->parameters);
	g_autofree struct argument *results = arguments_of(scope, scope->results);
	struct call call = {&arch, parameters, scope->parameters->len, results,
			    scope->results->len};

	if (context->is_go && !go_uses_registers(context, &origin))
		arch.go.arguments.count = arch.go.results.count = arch.go.float_count = 0;
	(origin.is_rust ? call_place_rust : convention_of(context)->place)(&call);
	if (pc_is_returning(context))
		place_results(scope, &origin, &call);
	else
		entry_place_parameters(scope, &origin, &call);
}

static struct location location_of_word(struct scope *scope, unsigned number, bool is_result)
{
	const struct pc_context *context = scope->frame.context;
	unsigned size = context->arch->word_size;
	g_autofree struct argument *words = g_new0(struct argument, number);
	struct call call = {context->arch, words, is_result ? 0 : number, words, is_result};

	for (unsigned i = 0; i < number; i++)
		shape_of(&words[i].shape, type_word(size), context->arch);
	convention_of(context)->place(&call);
	return location_of_argument(scope, &words[number - 1]);
}

struct location convention_argument(struct scope *scope, unsigned number)
{
	const struct syscall_wrapper *wrapper = scope->wrapper;

	if (scope->frame.context->is_late)
		return location_unknown(
			scope->frame.pool,
			"the first instruction takes no probe, and may have changed it");
	if (!wrapper)
		return location_of_word(scope, number, false);
	if (number > SYSCALL_ARGUMENTS)
		return location_unknown(scope->frame.pool, "a system call has six arguments");

	const struct term *registers = location_of_word(scope, 1, false).pieces->term;
	return location_of_term(term_load(term_add(registers, wrapper->offsets[number - 1]),
					  wrapper->argument_size, false));
}

struct location convention_result(struct scope *scope)
{
	return location_of_word(scope, 1, true);
}
