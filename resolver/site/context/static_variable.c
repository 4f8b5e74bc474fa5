/*
 * An SDT marker's operand, or the user's args, may name a symbol that several source files define
 * as static. Within one compiled file the name has one meaning, so the question is which file the
 * probed function came from.
 *
 * Three things can settle it, in this order: the variables that DWARF has in the function's unit,
 * the one that its code accesses, and the file under which the symbol table lists it. Mere nearness
 * does not, as linkers reorder code.
 */
#include "resolver/site/context/static_variable.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/copy/outer_function.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#define LONGEST_INSTRUCTION 16

/* Holds a value only while all who have voted agree. */
struct vote {
	const void *value;
	bool is_split;
};

static void vote_for(struct vote *vote, const void *value)
{
	vote->is_split |= value && vote->value && vote->value != value;
	vote->value = vote->is_split ? NULL : value ?: vote->value;
}

static const struct data_symbol *variable_at(const GPtrArray *variables, uint64_t address)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct data_symbol *variable = variables->pdata[i];

		if (address - variable->address < MAX(variable->size, 1))
			return variable;
	}
	return NULL;
}

/* 0 unless it has a fixed address. */
static uint64_t fixed_address(Dwarf_Die *die)
{
	Dwarf_Attribute location, operand;
	Dwarf_Addr address = 0;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &operations, &count) ||
	    count != 1)
		return 0;
	if (operations->atom == DW_OP_addr)
		return operations->number;
	if ((operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index) &&
	    dwarf_getlocation_attr(&location, operations, &operand) == 0)
		dwarf_formaddr(&operand, &address);
	return address;
}

static void find_defined(Dwarf_Die *parent, const GPtrArray *candidates, unsigned depth,
			 struct vote *vote)
{
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable)
			vote_for(vote, variable_at(candidates, fixed_address(&child)));
		else if (depth < DEEPEST_DIE &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			find_defined(&child, candidates, depth + 1, vote);
	}
}

static const struct data_symbol *defined_in_unit(const struct pc_context *context,
						 const GPtrArray *candidates)
{
	struct vote vote = {0};
	Dwarf_Die unit;

	if (context->function && dwarf_diecu(context->function, &unit, NULL, NULL))
		find_defined(&unit, candidates, 0, &vote);
	return vote.value;
}

static const struct data_symbol *accessed_among(const struct outer_function *outer,
						const GPtrArray *variables, int insn)
{
	const struct instruction *instruction = &outer->flow->insns[insn];
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct machine_code code = {bytes, MIN(instruction->size, sizeof(bytes)),
				    instruction->address};
	struct image *image = outer->image;

	if (!image->arch->code->accessed ||
	    !image->ops->read_code(image, code.address, code.size, bytes))
		return NULL;
	return variable_at(variables, image->arch->code->accessed(code));
}

static const struct data_symbol *used_by_code(const struct outer_function *outer,
					      const GPtrArray *candidates)
{
	struct vote vote = {0};

	for (int i = 0; outer->flow && i < outer->flow->count; i++)
		vote_for(&vote, accessed_among(outer, candidates, i));
	return vote.value;
}

/* A linker makes a hidden function local, and may list it under any file. */
static const char *file_of_static(const struct symbol *function)
{
	return function && GELF_ST_VISIBILITY(function->other) == STV_DEFAULT ? function->file
									      : NULL;
}

/* Functions that were folded into one have a symbol each. */
static const char *file_by_symbol(const struct symbols *symbols, uint64_t address)
{
	struct symbol *enclosing = symbols_at(symbols, address);
	struct vote vote = {0};

	for (const struct symbol *alias = enclosing ? symbols_first_alias(symbols, enclosing)
						    : NULL;
	     alias; alias = symbols_next_alias(symbols, alias))
		vote_for(&vote, file_of_static(alias));
	return vote.value;
}

static const struct data_symbol *in_file(const GPtrArray *variables, const char *file)
{
	struct vote vote = {0};

	for (unsigned i = 0; i < variables->len; i++)
		if (((const struct data_symbol *)variables->pdata[i])->file == file)
			vote_for(&vote, variables->pdata[i]);
	return vote.value;
}

static GPtrArray *variables_named(const struct symbols *symbols, const char *name)
{
	GPtrArray *found = g_ptr_array_new();

	for (unsigned i = 0; i < symbols->variables->len; i++) {
		struct data_symbol *variable =
			&g_array_index(symbols->variables, struct data_symbol, i);

		/* An exported one is in two tables. */
		if (strcmp(variable->name, name) == 0 && !variable_at(found, variable->address))
			g_ptr_array_add(found, variable);
	}
	return found;
}

static const struct data_symbol *choose(const struct pc_context *context,
					const GPtrArray *candidates)
{
	struct image *image = context->image;
	struct copy copy = {image, context->symbol,
			    .instance = enclosing_instance(image, context->address)};
	const struct data_symbol *chosen = defined_in_unit(context, candidates);
	owned(outer_function) outer = NULL;

	enclosing_symbol(image, context->address, context->symbol, &copy.symbol);
	copy.address = copy.symbol.address;
	chosen = chosen ?: used_by_code(outer_function_of(&copy, &outer), candidates);
	if (chosen)
		return chosen;

	/* A file that has no static of the name means the global, which is of no file. */
	const char *file = file_by_symbol(image->symbols, context->address);
	return file ? in_file(candidates, file) ?: in_file(candidates, NULL) : NULL;
}

const struct data_symbol *static_variable_named(const struct pc_context *context, const char *name)
{
	static const struct data_symbol undecided = {.storage = STORAGE_AMBIGUOUS};
	g_autoptr(GPtrArray) candidates = variables_named(context->image->symbols, name);

	return candidates->len ? choose(context, candidates) ?: &undecided : NULL;
}
