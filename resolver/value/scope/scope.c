/* Keeps the lists of a scope, and finds a variable in them by name. */
#include "resolver/value/scope/scope.h"

#include "resolver/value/args/field_name.h"

void scope_init(struct variable_scope *scope, const struct pc_context *context)
{
	*scope = (struct variable_scope){
		.frame = frame_at(context, arena_new()),
		.parameters = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.locals = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.results = g_array_new(FALSE, FALSE, sizeof(struct variable)),
	};
}

void scope_clear(struct variable_scope *scope)
{
	g_array_unref(scope->parameters);
	g_array_unref(scope->locals);
	g_array_unref(scope->results);
	arena_free(scope->frame.arena);
}

void scope_add(struct variable_scope *scope, GArray *variables, const char *name, struct type type)
{
	struct variable variable = {
		.name = name,
		.value = {.type = type,
			  .location =
				  location_unknown(scope->frame.arena,
						   "only the debug file says where it is here")}};

	g_array_append_val(variables, variable);
}

static const struct variable *find_in(const GArray *variables, const char *word)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = variable_at(variables, i);

		if (variable->name && word_means(word, variable->name))
			return variable;
	}
	return NULL;
}

const struct variable *scope_find(const struct variable_scope *scope, const char *word)
{
	return find_in(scope->locals, word) ?: find_in(scope->parameters, word);
}
