/* Writes the parameters and results of a scope as C or Go would declare the function. */
#include "resolver/value/bind/prototype.h"

#include "resolver/value/bind/variables.h"
#include "resolver/value/type/type_text.h"

/* Go writes a name before its type, and C around it. */
static void print_list(GString *text, const GArray *variables, bool is_go)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = variable_at(variables, i);
		const char *name = variable->name && *variable->name != '~' ? variable->name : "";
		g_autofree char *declared = type_text(&variable->value.type, is_go ? "" : name);

		g_string_append_printf(text, "%s%s%s%s", i ? ", " : "", is_go ? name : "",
				       is_go && *name ? " " : "", declared);
	}
}

static char *print_function(const struct variable_scope *scope, const char *name)
{
	g_autoptr(GString) text = g_string_new(name);
	bool is_go = scope->frame.context->is_go;
	struct type result = {.kind = TYPE_VOID};

	g_string_append_c(text, '(');
	print_list(text, scope->parameters, is_go);
	if (scope->is_variadic)
		g_string_append(text, scope->parameters->len ? ", ..." : "...");
	else if (!scope->parameters->len && !is_go)
		g_string_append(text, "void");
	g_string_append_c(text, ')');
	if (is_go && scope->results->len) {
		g_string_append(text, " (");
		print_list(text, scope->results, true);
		g_string_append_c(text, ')');
	}
	if (is_go)
		return g_strconcat("func ", text->str, NULL);
	if (scope->results->len)
		result = variable_at(scope->results, 0)->value.type;
	return type_text(&result, text->str);
}

char *prototype_at(const struct pc_context *context, const char *name)
{
	struct variable_scope scope;

	variables_collect(&scope, context, NULL);

	char *prototype =
		scope.has_types && !context->operands ? print_function(&scope, name) : NULL;
	scope_clear(&scope);
	return prototype;
}
