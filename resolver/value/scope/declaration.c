/*
 * Sometimes the code that runs for a function has the DIE of another: Go calls a method through a
 * wrapper that it generated, and identical functions are folded into one. The user expects the
 * names of the function that was asked for, but only the code's own DIE says where the arguments
 * are. So the two lists are matched: by name in Go, and otherwise by position.
 */
#include "resolver/value/scope/declaration.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/scope/dwarf_scope.h"

#include <dwarf.h>
#include <string.h>

static bool is_same_type(struct type first, struct type second)
{
	return type_resolve(first).die.addr == type_resolve(second).die.addr;
}

/* A wrapper may have a pointer to the receiver, or to a struct that embeds it. */
static void convert_receiver(struct variable *declared, struct value given)
{
	given.type = type_resolve(given.type);
	if (is_same_type(given.type, declared->value.type))
		declared->value = given;
	else if (given.type.kind == TYPE_POINTER &&
		 is_same_type(type_next(&given.type), declared->value.type))
		declared->value = value_element(&given, 0);
}

static void take_by_name(struct variable_scope *scope, GArray *given)
{
	bool has_receiver = !g_str_has_suffix(scope->frame.context->symbol, "]");

	for (unsigned i = 0; i < scope->parameters->len; i++) {
		struct variable *declared = variable_at(scope->parameters, i);

		declared->value.location = location_unknown(
			scope->frame.arena, "Go's wrapper does not say where it is");
		for (unsigned j = 0; declared->name && j < given->len; j++) {
			if (g_strcmp0(declared->name, variable_at(given, j)->name) != 0)
				continue;
			if (!i && has_receiver)
				convert_receiver(declared, variable_at(given, j)->value);
			else
				declared->value = variable_at(given, j)->value;
		}
	}
}

static void take_by_position(struct variable_scope *scope, GArray *given)
{
	for (unsigned i = 0; i < scope->parameters->len; i++)
		variable_at(scope->parameters, i)->value.location =
			i < given->len ? variable_at(given, i)->value.location
				       : location_unknown(scope->frame.arena, optimised_out);
}

void scope_use_declaration(struct variable_scope *scope)
{
	g_autoptr(GArray) given = scope->parameters;
	g_autoptr(GArray) results = scope->results;
	Dwarf_Die declaration = scope->frame.context->declaration;

	/* Go lists results among the parameters, and those of the code are the same. */
	scope->parameters = g_array_new(FALSE, FALSE, sizeof(struct variable));
	scope->results = g_array_new(FALSE, FALSE, sizeof(struct variable));
	dwarf_scope_add_parameters(scope, &declaration);
	g_array_set_size(scope->results, 0);
	g_array_append_vals(scope->results, results->data, results->len);
	g_array_set_size(scope->locals, 0);
	(scope->frame.context->is_go ? take_by_name : take_by_position)(scope, given);
}
