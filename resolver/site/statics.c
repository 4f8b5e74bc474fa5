/*
 * Within one compiled file a symbol's name has one meaning. So all that shows which file the site's
 * function came from, or that it uses one of the variables, settles the matter. Mere nearness does
 * not, as linkers reorder code.
 */
#include "resolver/site/statics.h"

#include "resolver/site/host.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <gelf.h>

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

static const struct variable *holder_among(const GPtrArray *variables, uint64_t address)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = variables->pdata[i];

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

static void find_defined(Dwarf_Die *parent, const GPtrArray *namesakes, unsigned depth,
			 struct vote *vote)
{
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable)
			vote_for(vote, holder_among(namesakes, fixed_address(&child)));
		else if (depth < DEEPEST_DIE &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			find_defined(&child, namesakes, depth + 1, vote);
	}
}

static const struct variable *defined_in_unit(const struct pc_context *context,
					      const GPtrArray *namesakes)
{
	struct vote vote = {0};
	Dwarf_Die unit;

	if (context->function && dwarf_diecu(context->function, &unit, NULL, NULL))
		find_defined(&unit, namesakes, 0, &vote);
	return vote.value;
}

static const struct variable *accessed_among(const struct host *host, const GPtrArray *variables,
					     int step)
{
	const struct instruction *instruction = &host->flow->steps[step];
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct code code = {bytes, MIN(instruction->size, sizeof(bytes)), instruction->address};
	struct image *image = host->image;

	if (!image->arch->code->accessed ||
	    !image->ops->read_code(image, code.address, code.size, bytes))
		return NULL;
	return holder_among(variables, image->arch->code->accessed(code));
}

static const struct variable *used_by_code(const struct host *host, const GPtrArray *namesakes)
{
	struct vote vote = {0};

	for (int i = 0; host->flow && i < host->flow->count; i++)
		vote_for(&vote, accessed_among(host, namesakes, i));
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
	struct symbol *holder = symbols_at(symbols, address);
	struct vote vote = {0};

	for (const struct symbol *alias = holder ? symbols_first_alias(symbols, holder) : NULL;
	     alias; alias = symbols_next_alias(symbols, alias))
		vote_for(&vote, file_of_static(alias));
	return vote.value;
}

static const struct variable *in_file(const GPtrArray *variables, const char *file)
{
	struct vote vote = {0};

	for (unsigned i = 0; i < variables->len; i++)
		if (((const struct variable *)variables->pdata[i])->file == file)
			vote_for(&vote, variables->pdata[i]);
	return vote.value;
}

static GPtrArray *variables_named(const struct symbols *symbols, const char *name)
{
	GPtrArray *found = g_ptr_array_new();

	for (unsigned i = 0; i < symbols->variables->len; i++) {
		struct variable *variable = &g_array_index(symbols->variables, struct variable, i);

		/* An exported one is in two tables. */
		if (strcmp(variable->name, name) == 0 && !holder_among(found, variable->address))
			g_ptr_array_add(found, variable);
	}
	return found;
}

static const struct variable *choose(const struct pc_context *context, const GPtrArray *namesakes)
{
	struct image *image = context->image;
	struct copy copy = {image, context->symbol,
			    .instance = instance_at(image, context->address)};
	const struct variable *chosen = defined_in_unit(context, namesakes);
	owned(host) host = NULL;

	holder_at(image, context->address, context->symbol, &copy.holder);
	copy.address = copy.holder.address;
	chosen = chosen ?: used_by_code(host_of(&copy, &host), namesakes);
	if (chosen)
		return chosen;

	/* A file that has no static of the name means the global, which is of no file. */
	const char *file = file_by_symbol(image->symbols, context->address);
	return file ? in_file(namesakes, file) ?: in_file(namesakes, NULL) : NULL;
}

const struct variable *static_meant(const struct pc_context *context, const char *name)
{
	static const struct variable undecided = {.storage = STORAGE_AMBIGUOUS};
	g_autoptr(GPtrArray) namesakes = variables_named(context->image->symbols, name);

	return namesakes->len ? choose(context, namesakes) ?: &undecided : NULL;
}
