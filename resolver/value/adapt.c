/* Where code is described as one function and probed as another, its variables are the other's. */
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/scope.h"

#include <dwarf.h>
#include <string.h>

static struct variable *variable_at(GArray *variables, unsigned index)
{
	return &g_array_index(variables, struct variable, index);
}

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

static void take_by_name(struct scope *scope, GArray *given)
{
	bool has_receiver = !g_str_has_suffix(scope->frame.context->symbol, "]");

	for (unsigned i = 0; i < scope->parameters->len; i++) {
		struct variable *declared = variable_at(scope->parameters, i);

		declared->value.location = location_unknown(
			scope->frame.pool, "Go's wrapper does not say where it is");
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

static void take_by_position(struct scope *scope, GArray *given)
{
	for (unsigned i = 0; i < scope->parameters->len; i++)
		variable_at(scope->parameters, i)->value.location =
			i < given->len ? variable_at(given, i)->value.location
				       : location_unknown(scope->frame.pool, optimised_out);
}

static void take_declaration(struct scope *scope)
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

static void pass_through_thunk(struct scope *scope, const struct thunk *thunk)
{
	struct pool *pool = scope->frame.pool;

	if (thunk->is_covariant && scope->results->len)
		variable_at(scope->results, 0)->value.location =
			location_unknown(pool, "a thunk has converted it to a base class");
	if (!scope->parameters->len || (!thunk->is_virtual && !thunk->offset))
		return;

	struct value *self = &variable_at(scope->parameters, 0)->value;
	self->type = type_resolve(self->type);
	self->location =
		thunk->is_virtual
			? location_unknown(pool, "a thunk has yet to convert it from a base class")
			: location_of_term(term_add(value_read(self), thunk->offset));
}

void scope_adapt(struct scope *scope)
{
	if (scope->frame.context->declaration.addr)
		take_declaration(scope);
	pass_through_thunk(scope, &scope->frame.context->thunk);
}
