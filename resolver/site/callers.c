/*
 * An optimiser that sees every caller stops returning what none of them reads. Two signs show that
 * it did not: the function computes the register and then only returns, or a caller reads it.
 * A function reads an argument just as a caller reads a result.
 */
#include "resolver/site/callers.h"

#include "arch/common/code.h"
#include "resolver/site/copies.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type.h"

#define MOST_STEPS 4096
#define MOST_RELAYS 4

struct local_call {
	uint64_t target;
	uint64_t from;
	uint8_t size; /* of the instruction; 0 for a tail call */
};

struct inquiry {
	const struct pc_context *context;
	const struct arch_code *machine;
	unsigned number; /* of the register */
	unsigned steps;
	unsigned relays;     /* callers that return the register in their turn */
	bool outlives_calls; /* as those to a profiler or a stack probe */
};

static bool is_wanted(struct inquiry *inquiry, const struct symbol *function);

/* The caller frees `*bytes`. The code is empty if it cannot be read. */
static struct code code_of(struct image *image, const struct symbol *function, uint8_t **bytes)
{
	*bytes = g_try_malloc(function->size);
	if (!*bytes || !image->ops->read_code(image, function->address, function->size, *bytes))
		return (struct code){0};
	return (struct code){*bytes, function->size, function->address};
}

static bool is_within(const struct symbol *function, uint64_t address)
{
	return address - function->address < function->size;
}

static void add_calls(struct image *image, const struct symbol *caller)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction step;

	for (struct code code = code_of(image, caller, &bytes);
	     code.size && image->arch->code->decode(code, &step);
	     code = code_after(code, step.size)) {
		const struct symbol *callee = step.target && !is_within(caller, step.target)
						      ? symbols_at(image->symbols, step.target)
						      : NULL;

		if (callee && callee->is_local)
			g_array_append_vals(image->local_calls,
					    &(struct local_call){
						    callee->address, step.address,
						    step.transfer == TRANSFER_CALL ? step.size : 0},
					    1);
	}
}

static int compare_targets(const struct local_call *first, const struct local_call *second)
{
	return (first->target > second->target) - (first->target < second->target);
}

/* The calls between the functions of an image that go to a local one, by their target. */
static GArray *local_calls(struct image *image)
{
	const struct symbols *symbols = image->symbols;

	if (image->local_calls)
		return image->local_calls;
	image->local_calls = g_array_new(FALSE, FALSE, sizeof(struct local_call));
	for (size_t i = 0; i < symbols->functions->len; i++)
		if (!i || symbols_get(symbols, i - 1)->address != symbols_get(symbols, i)->address)
			add_calls(image, symbols_get(symbols, i));
	g_array_sort(image->local_calls, (GCompareFunc)compare_targets);
	return image->local_calls;
}

static bool sets_and_returns(const struct inquiry *inquiry, const struct symbol *function)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction step;
	bool is_unread = false;

	for (struct code code = code_of(inquiry->context->image, function, &bytes);
	     code.size && inquiry->machine->decode(code, &step);
	     code = code_after(code, step.size)) {
		unsigned usage = inquiry->machine->usage(code, inquiry->number);

		if (step.transfer == TRANSFER_RETURN && is_unread)
			return true;
		if (usage || step.transfer != TRANSFER_NONE)
			is_unread = usage & USAGE_WRITES;
	}
	return false;
}

/* Whether a caller that leaves the register alone thereby hands it to someone who wants it. */
static bool relays(struct inquiry *inquiry, const struct symbol *caller)
{
	const struct pc_context *context = inquiry->context;
	const struct index_instance *instance = instance_at(context->image, caller->address);
	bool is_first = inquiry->number == context->arch->c.results.numbers[0];
	Dwarf_Die die;

	if (inquiry->relays == MOST_RELAYS || !instance ||
	    !debug_die(context->image->debug, instance, &die))
		return false;

	struct type type = type_complete(dwarf_type_of(context, &die));
	if (type.kind == TYPE_FLOAT || type.size <= (is_first ? 0 : context->arch->word_size))
		return false;

	inquiry->relays++;
	bool wanted = !caller->is_local || is_wanted(inquiry, caller);
	inquiry->relays--;
	return wanted;
}

/* `whole` is the caller's code. */
static bool reads_from(struct inquiry *inquiry, const struct symbol *caller, struct code whole,
		       uint64_t address)
{
	struct instruction step;

	while (address - whole.address < whole.size && inquiry->steps++ < MOST_STEPS) {
		struct code code = code_after(whole, address - whole.address);
		unsigned usage = inquiry->machine->usage(code, inquiry->number);

		if (usage & ~USAGE_UNKNOWN || !inquiry->machine->decode(code, &step))
			return usage & USAGE_READS;
		if (step.transfer == TRANSFER_RETURN)
			return relays(inquiry, caller);
		if (step.transfer == TRANSFER_RETURN_IF && relays(inquiry, caller))
			return true;
		if (step.transfer == TRANSFER_BRANCH && step.target > address &&
		    reads_from(inquiry, caller, whole, step.target))
			return true;
		if (step.transfer == TRANSFER_JUMP)
			address = step.target;
		else if (step.transfer == TRANSFER_NONE || step.transfer == TRANSFER_BRANCH ||
			 step.transfer == TRANSFER_RETURN_IF ||
			 (step.transfer == TRANSFER_CALL && inquiry->outlives_calls))
			address += step.size;
		else
			break;
	}
	return false;
}

static bool call_reads(struct inquiry *inquiry, const struct local_call *call)
{
	struct image *image = inquiry->context->image;
	const struct symbol *caller = symbols_at(image->symbols, call->from);
	g_autofree uint8_t *bytes = NULL;

	if (!caller || inquiry->steps++ >= MOST_STEPS)
		return false;
	return call->size ? reads_from(inquiry, caller, code_of(image, caller, &bytes),
				       call->from + call->size)
			  : relays(inquiry, caller);
}

/* A function that nothing calls directly is called through a pointer, and so is left as it is. */
static bool is_wanted(struct inquiry *inquiry, const struct symbol *function)
{
	GArray *calls = local_calls(inquiry->context->image);
	struct local_call key = {.target = function->address};
	unsigned i;

	if (!g_array_binary_search(calls, &key, (GCompareFunc)compare_targets, &i))
		return true;
	while (i && g_array_index(calls, struct local_call, i - 1).target == key.target)
		i--;
	for (; i < calls->len && g_array_index(calls, struct local_call, i).target == key.target;
	     i++)
		if (call_reads(inquiry, &g_array_index(calls, struct local_call, i)))
			return true;
	return false;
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

bool result_is_idle(const struct pc_context *context, unsigned number)
{
	struct inquiry inquiry = {context, context->arch->code, .number = number};
	const struct symbol *function = function_of(context);

	return function && !sets_and_returns(&inquiry, function) && !is_wanted(&inquiry, function);
}

bool argument_is_idle(const struct pc_context *context, unsigned number)
{
	const struct register_list *results = &context->arch->c.results;
	const struct symbol *function = function_of(context);
	struct inquiry inquiry = {context, context->arch->code, .number = number,
				  .relays = MOST_RELAYS, .outlives_calls = true};
	g_autofree uint8_t *bytes = NULL;

	if (!function)
		return false;
	for (unsigned i = 0; i < results->count; i++)
		inquiry.outlives_calls &= results->numbers[i] != number;

	struct code code = code_of(context->image, function, &bytes);
	return code.size && !reads_from(&inquiry, function, code, function->address) &&
	       inquiry.steps <= MOST_STEPS;
}
