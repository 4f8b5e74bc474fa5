#include "resolver/value/scope.h"

/* Go writes a name before its type, and C around it. */
static void spell_list(GString *text, const GArray *variables, bool is_go)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = &g_array_index(variables, struct variable, i);
		const char *name = variable->name && *variable->name != '~' ? variable->name : "";
		g_autofree char *spelling = type_spell(&variable->value.type, is_go ? "" : name);

		g_string_append_printf(text, "%s%s%s%s", i ? ", " : "", is_go ? name : "",
				       is_go && *name ? " " : "", spelling);
	}
}

static char *spell_function(const struct scope *scope, const char *name)
{
	g_autoptr(GString) text = g_string_new(name);
	bool is_go = scope->frame.context->is_go;
	struct type result = {.kind = TYPE_VOID};

	g_string_append_c(text, '(');
	spell_list(text, scope->parameters, is_go);
	if (scope->is_variadic)
		g_string_append(text, scope->parameters->len ? ", ..." : "...");
	else if (!scope->parameters->len && !is_go)
		g_string_append(text, "void");
	g_string_append_c(text, ')');
	if (is_go && scope->results->len) {
		g_string_append(text, " (");
		spell_list(text, scope->results, true);
		g_string_append_c(text, ')');
	}
	if (is_go)
		return g_strconcat("func ", text->str, NULL);
	if (scope->results->len)
		result = g_array_index(scope->results, struct variable, 0).value.type;
	return type_spell(&result, text->str);
}

char *prototype_at(const struct pc_context *context, const char *name)
{
	struct scope scope;

	scope_open(&scope, context, NULL);

	char *prototype =
		scope.has_types && !context->operands ? spell_function(&scope, name) : NULL;
	scope_close(&scope);
	return prototype;
}
