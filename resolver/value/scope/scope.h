/*
 * The variables that can be named at one site: parameters, locals and results.
 *
 * The other files of this folder fill a scope from DWARF, BTF or an SDT note. resolver/value/abi
 * then corrects it by the calling convention. bind/variables.c calls them all, in order.
 */
#pragma once

#include "resolver/value/location/location_list.h"
#include "resolver/value/location/value.h"

struct variable {
	const char *name; /* NULL for a parameter without one */
	struct value value;
	enum location_kind location_kind;
	bool is_thread_local;
	Dwarf_Die die; /* if it comes from DWARF */
};

struct variable_scope {
	struct frame_state frame;
	GArray *parameters; /* these three hold struct variable */
	GArray *locals;
	GArray *results; /* none for void; only Go has several */
	bool has_types;
	bool is_variadic;
	bool pops_result; /* the function's return takes a hidden parameter off the stack */

	/* Rust need not hand back the address of a result in memory, so a call saves it. */
	bool needs_result_address;	   /* at a return */
	const struct term *result_address; /* at an entry, or NULL */

	const struct syscall_wrapper *wrapper; /* if the function is a system call's */
};

static inline struct variable *variable_at(const GArray *variables, unsigned index)
{
	return &g_array_index(variables, struct variable, index);
}

/* An empty scope, with an arena of its own that scope_clear frees. */
void scope_init(struct variable_scope *scope, const struct pc_context *context);
void scope_clear(struct variable_scope *scope);

/* Adds to one of the scope's lists a variable whose location is not known yet. */
void scope_add(struct variable_scope *scope, GArray *variables, const char *name, struct type type);

/* A parameter or a local, or NULL. */
const struct variable *scope_find(const struct variable_scope *scope, const char *word);
