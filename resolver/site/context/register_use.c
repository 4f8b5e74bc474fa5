/*
 * An optimiser that sees all of a function's callers may stop returning a result that none of them
 * reads, or passing an argument that the function ignores. DWARF still has the prototype, and the
 * register then holds garbage that would be shown as a value.
 *
 * Only the machine code can tell. A result is real if the function computes the register and then
 * only returns, or if a caller reads it after the call or returns it to a caller that does. An
 * argument is real if the function reads the register before it sets it.
 */
#include "resolver/site/context/register_use.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/local_calls.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

#define MOST_VISITED 4096
#define MOST_RELAYS 4

struct register_query {
	const struct pc_context *context;
	const struct arch_code *machine;
	unsigned number;     /* of the register */
	unsigned visited;    /* instructions and calls */
	unsigned relays;     /* callers that return the register in their turn */
	bool outlives_calls; /* as those to a profiler or a stack probe */
};

static bool is_wanted(struct register_query *query, const struct symbol *function);

static bool uses_frame(const struct register_query *query, struct machine_code code)
{
	const struct arch *arch = query->context->arch;

	return query->machine->usage(code, arch->stack_pointer) == USAGE_READS ||
	       query->machine->usage(code, arch->frame_pointer) == USAGE_READS;
}

/* A local's address is no result. Assembly without instructions, as in black_box, leaves it so. */
static bool sets_and_returns(const struct register_query *query, const struct symbol *function)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction insn;
	bool is_unread = false;

	for (struct machine_code code = symbol_code(query->context->image, function, &bytes);
	     code.size && query->machine->decode(code, &insn); code = code_after(code, insn.size)) {
		unsigned usage = query->machine->usage(code, query->number);

		if (insn.transfer == TRANSFER_RETURN && is_unread)
			return true;
		if (usage || insn.transfer != TRANSFER_NONE)
			is_unread = usage & USAGE_WRITES &&
				    (usage & USAGE_READS || !uses_frame(query, code));
	}
	return false;
}

/* Returns the code after a store of the first argument on the stack, or after a copy; or none. */
static struct machine_code after_saving(const struct register_query *query,
					struct machine_code code)
{
	const struct arch *arch = query->context->arch;
	struct instruction insn;

	for (; arch->c.arguments.count && code.size && query->machine->decode(code, &insn);
	     code = code_after(code, insn.size)) {
		unsigned usage = query->machine->usage(code, arch->c.arguments.numbers[0]);

		if (usage == USAGE_READS &&
		    (query->machine->usage(code, query->number) == USAGE_WRITES ||
		     uses_frame(query, code)))
			return code_after(code, insn.size);
		if (usage & ~USAGE_UNKNOWN)
			break;
	}
	return (struct machine_code){0};
}

static bool may_return_in_memory(const struct register_query *query)
{
	const struct pc_context *context = query->context;
	Dwarf_Die unit;

	return query->number == context->arch->c.results.numbers[0] &&
	       dwarf_diecu(context->function, &unit, NULL, NULL) &&
	       dwarf_srclang(&unit) == DW_LANG_Rust &&
	       type_complete(dwarf_type_of(context, context->function)).size >
		       context->arch->word_size;
}

/*
 * Unoptimised Rust saves the address of a result in memory at once, and loads it again to return.
 * A load alone may be there for its own sake, and a `pop` is shorter than any.
 */
static bool hands_back_address(const struct register_query *query, const struct symbol *function)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction insn;
	bool is_loaded = false;

	if (!may_return_in_memory(query))
		return false;
	for (struct machine_code code =
		     after_saving(query, symbol_code(query->context->image, function, &bytes));
	     code.size && query->machine->decode(code, &insn); code = code_after(code, insn.size)) {
		unsigned usage = query->machine->usage(code, query->number);

		if (insn.transfer == TRANSFER_RETURN && is_loaded)
			return true;
		if (usage || insn.transfer != TRANSFER_NONE)
			is_loaded =
				usage == USAGE_SPOILS && insn.size > 3 && uses_frame(query, code);
	}
	return false;
}

/* Whether a caller that leaves the register alone thereby hands it to someone who wants it. */
static bool relays(struct register_query *query, const struct symbol *caller)
{
	const struct pc_context *context = query->context;
	const struct index_instance *instance = enclosing_instance(context->image, caller->address);
	bool is_first = query->number == context->arch->c.results.numbers[0];
	Dwarf_Die die;

	if (query->relays == MOST_RELAYS || !instance ||
	    !debug_die(context->image->debug, instance, &die))
		return false;

	struct type type = type_complete(dwarf_type_of(context, &die));
	if (type.kind == TYPE_FLOAT || type.size <= (is_first ? 0 : context->arch->word_size))
		return false;

	query->relays++;
	bool wanted = !caller->is_local || is_wanted(query, caller);
	query->relays--;
	return wanted;
}

/* Whether some path from the address reads the register. `whole` is all of the caller's code. */
static bool reads_from(struct register_query *query, const struct symbol *caller,
		       struct machine_code whole, uint64_t address)
{
	struct instruction insn;

	while (address - whole.address < whole.size && query->visited++ < MOST_VISITED) {
		struct machine_code code = code_after(whole, address - whole.address);
		unsigned usage = query->machine->usage(code, query->number);

		if (usage & ~USAGE_UNKNOWN || !query->machine->decode(code, &insn))
			return usage & USAGE_READS;
		if (insn.transfer == TRANSFER_RETURN)
			return relays(query, caller);
		if (insn.transfer == TRANSFER_RETURN_IF && relays(query, caller))
			return true;
		if (insn.transfer == TRANSFER_BRANCH && insn.target > address &&
		    reads_from(query, caller, whole, insn.target))
			return true;
		if (insn.transfer == TRANSFER_JUMP)
			address = insn.target;
		else if (insn.transfer == TRANSFER_NONE || insn.transfer == TRANSFER_BRANCH ||
			 insn.transfer == TRANSFER_RETURN_IF ||
			 (insn.transfer == TRANSFER_CALL && query->outlives_calls))
			address += insn.size;
		else
			break;
	}
	return false;
}

static bool call_reads(struct register_query *query, const struct local_call *call)
{
	struct image *image = query->context->image;
	const struct symbol *caller = symbols_at(image->symbols, call->from);
	g_autofree uint8_t *bytes = NULL;

	if (!caller || query->visited++ >= MOST_VISITED)
		return false;
	return call->size ? reads_from(query, caller, symbol_code(image, caller, &bytes),
				       call->from + call->size)
			  : relays(query, caller);
}

/*
 * Whether some caller uses the register. A function that nothing calls directly is called through a
 * pointer, so the optimiser left it alone.
 */
static bool is_wanted(struct register_query *query, const struct symbol *function)
{
	size_t count;
	const struct local_call *calls = local_calls_to(query->context->image, function, &count);

	for (size_t i = 0; i < count; i++)
		if (call_reads(query, &calls[i]))
			return true;
	return !count;
}

/* NULL in the kernel, whose code is patched. */
static const struct symbol *function_of(const struct pc_context *context)
{
	uint64_t entry;

	if (context->in_kernel || !die_entry(context->function, &entry) ||
	    !debug_to_image(context->image->debug, entry, &entry))
		return NULL;
	return symbols_at(context->image->symbols, entry);
}

bool result_is_unused(const struct pc_context *context, unsigned number)
{
	struct register_query query = {context, context->arch->code, .number = number};
	const struct symbol *function = function_of(context);

	return function && !sets_and_returns(&query, function) &&
	       !hands_back_address(&query, function) && !is_wanted(&query, function);
}

bool argument_is_unused(const struct pc_context *context, unsigned number)
{
	const struct register_list *results = &context->arch->c.results;
	const struct symbol *function = function_of(context);
	struct register_query query = {context, context->arch->code, .number = number,
				       .relays = MOST_RELAYS, .outlives_calls = true};
	g_autofree uint8_t *bytes = NULL;

	if (!function)
		return false;
	for (unsigned i = 0; i < results->count; i++)
		query.outlives_calls &= results->numbers[i] != number;

	struct machine_code code = symbol_code(context->image, function, &bytes);
	return code.size && !reads_from(&query, function, code, function->address) &&
	       query.visited <= MOST_VISITED;
}
