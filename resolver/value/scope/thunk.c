/*
 * A C++ method that is called through a base class is entered by a thunk, which moves `this` from
 * the base to the whole object and may convert the result back. At a thunk's entry that has not
 * been done yet. A fixed offset is added here; what depends on the vtable is unknown.
 */
#include "resolver/value/scope/thunk.h"

void scope_pass_through_thunk(struct variable_scope *scope)
{
	const struct thunk *thunk = &scope->frame.context->thunk;
	struct arena *arena = scope->frame.arena;

	if (thunk->is_covariant && scope->results->len)
		variable_at(scope->results, 0)->value.location =
			location_unknown(arena, "a thunk has converted it to a base class");
	if (!scope->parameters->len || (!thunk->is_virtual && !thunk->offset))
		return;

	struct value *self = &variable_at(scope->parameters, 0)->value;
	self->type = type_resolve(self->type);
	self->location =
		thunk->is_virtual
			? location_unknown(arena, "a thunk has yet to convert it from a base class")
			: location_of_term(term_add(value_read(self), thunk->offset));
}
