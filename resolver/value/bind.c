#include "resolver/value/root.h"
#include "resolver/value/show.h"

#include <string.h>

struct binding {
	struct scope scope;
	struct fetcher fetcher;
	struct args *args; /* NULL when only listing variables */
};

static void binding_close(struct binding *binding)
{
	scope_close(&binding->scope);
}

#define scoped_binding __attribute__((cleanup(binding_close))) struct binding

static bool ends_call(const struct binding *binding)
{
	return binding->fetcher.site->role != SITE_HIT && pc_is_returning(binding->fetcher.context);
}

static bool is_asked_for(const struct args *args, const char *variable)
{
	for (unsigned i = 0; args && i < args->items->len; i++) {
		const struct item *item = args->items->pdata[i];

		if (item->kind == ROOT_VARIABLE && !item->is_named && !item->steps->len &&
		    word_means(item->root, variable) && !item_is_result(item))
			return true;
	}
	return false;
}

static bool any_is_known(const struct site *site, unsigned first)
{
	for (unsigned i = first; i < site->fields->len; i++)
		if (((const struct field *)site->fields->pdata[i])->kind != FIELD_UNKNOWN)
			return true;
	return false;
}

static void show_variables(struct binding *binding, const GArray *variables, bool only_readable,
			   GPtrArray *shown)
{
	struct fetcher *fetcher = &binding->fetcher;

	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = &g_array_index(variables, struct variable, i);
		unsigned first = fetcher->site->fields->len;

		if (!variable->name || scope_find(&binding->scope, variable->name) != variable ||
		    is_asked_for(binding->args, variable->name))
			continue;

		g_autofree char *name = field_name(variable->name);
		fetcher->is_full = false;
		show_value(fetcher, name, variable->value, NULL, NULL);
		if (only_readable && !fetcher->is_full && !any_is_known(fetcher->site, first))
			g_ptr_array_set_size(fetcher->site->fields, (int)first);
		else
			g_ptr_array_add(shown, g_strdup(variable->name));
	}
}

/* Shows $params or $vars, and returns the names of the variables. */
static GPtrArray *show_list(struct binding *binding, enum root_kind list, bool only_readable)
{
	GPtrArray *shown = g_ptr_array_new_with_free_func(g_free);

	show_variables(binding, binding->scope.parameters, only_readable, shown);
	if (list == ROOT_VARS)
		show_variables(binding, binding->scope.locals, true, shown);
	return shown;
}

static void show_results(struct binding *binding, const char *name)
{
	const struct scope *scope = &binding->scope;

	for (unsigned i = 0; i < scope->results->len; i++) {
		g_autofree char *own = field_name(
			pool_printf(scope->frame.pool, "%s.%s", name, result_name(scope, i)));

		show_value(&binding->fetcher, scope->results->len > 1 ? own : name,
			   g_array_index(scope->results, struct variable, i).value, NULL, NULL);
	}
}

static void show_defaults(struct binding *binding)
{
	enum pc_kind pc_kind = binding->fetcher.context->pc_kind;
	struct args *args = binding->args;

	if (ends_call(binding))
		return;
	if (pc_is_returning(binding->fetcher.context)) {
		show_results(binding, "ret");
		if (!args->defaults && binding->scope.results->len)
			args->defaults = g_strdup("ret");
	} else if (pc_kind != PC_OFFSET || binding->fetcher.context->operands) {
		bool is_line = pc_kind == PC_LINE;
		g_autoptr(GPtrArray) shown =
			show_list(binding, is_line ? ROOT_VARS : ROOT_PARAMS, is_line);

		args_saw_defaults(args, shown, is_line ? "$vars" : "$params");
	}
}

static void show_comm(struct fetcher *fetcher, const char *name)
{
	int index = fetch_add(fetcher, "$comm", (struct fetch){.kind = FETCH_STRING});

	if (index >= 0) {
		struct field *field = field_new(name, FIELD_STRING);

		field->fetch = index;
		show_field(fetcher->site, field);
	}
}

static bool is_whole_result(const struct item *item)
{
	return item_is_result(item) && !item->steps->len;
}

/* The return value is the one field that bears a built-in's name. */
static const char *item_field_name(const struct binding *binding, const struct item *item)
{
	if (!pc_is_returning(binding->fetcher.context) || !item_is_result(item))
		return item->name;
	if (g_str_has_prefix(item->text, "ret=") || (is_whole_result(item) && !item->is_named))
		return "ret";
	if (binding->scope.results->len > 1 && item->steps->len == 1 && !item->is_named &&
	    !g_str_has_prefix(item->name, "ret."))
		return pool_printf(binding->scope.frame.pool, "ret.%s", item->name);
	return item->name;
}

static bool show_item(struct binding *binding, const struct item *item, GError **error)
{
	const char *name = item_field_name(binding, item);
	bool is_returning = pc_is_returning(binding->fetcher.context);
	struct value value;

	if (item_is_list(item)) {
		if (is_returning)
			return refuse(
				error, EINVAL,
				"variables are gone when a function returns; use the point `call`");
		g_ptr_array_unref(show_list(binding, item->kind,
					    item->kind == ROOT_VARS &&
						    binding->fetcher.context->pc_kind == PC_LINE));
		binding->fetcher.is_full = false;
		return true;
	}
	if (item->kind == ROOT_COMM) {
		show_comm(&binding->fetcher, name);
		return true;
	}
	if (is_returning && is_whole_result(item) && item->kind == ROOT_VARIABLE &&
	    !item->cast.kind && binding->scope.results->len) {
		show_results(binding, name);
		return true;
	}
	return item_value(&binding->scope, item, &value, error) &&
	       show_value(&binding->fetcher, name, value, &item->cast, error);
}

static bool bind_item(struct binding *binding, struct item *item, GError **error)
{
	struct site *site = binding->fetcher.site;
	GError *problem = NULL;

	if (site->role != SITE_HIT && strcmp(item->text, "duration") == 0) {
		item->was_found = true; /* every call has it */
		return true;
	}
	if (site->role != SITE_HIT && item_is_result(item) != ends_call(binding))
		return true;
	binding->fetcher.is_full = false;
	if (show_item(binding, item, &problem))
		item->was_found = true;
	else if (!is_whole_result(item) || !pc_is_returning(binding->fetcher.context))
		show_unknown(site, item_field_name(binding, item),
			     problem ? problem->message : "this function has no such variable");
	if (problem)
		item_failed(item, problem);
	return !binding->fetcher.is_full ||
	       refuse(error, E2BIG,
		      "args: one event has no room for `%s` and all before it; use a second probe",
		      item->text);
}

/* A goroutine's stack moves as it grows, so its frames are told by their depth. */
static void bind_frame(struct binding *binding)
{
	struct frame *frame = &binding->scope.frame;
	const struct arch *arch = frame->context->arch;
	struct site *site = binding->fetcher.site;
	const struct term *cfa = frame_cfa(frame);

	if (frame->context->pc_kind == PC_RETURNED && binding->scope.pops_result)
		cfa = term_with(OPERATION_SUBTRACT, cfa, arch->word_size);
	if (frame->context->is_go && arch->goroutine_register != NO_REGISTER) {
		const struct term *goroutine = frame_register(frame, arch->goroutine_register);
		const struct term *stack_top =
			term_load(term_add(goroutine, arch->word_size), arch->word_size, false);

		cfa = term_operate(OPERATION_SUBTRACT, cfa, stack_top);
		site->thread = fetch_number(&binding->fetcher, goroutine);
	}
	site->frame = fetch_number(&binding->fetcher, cfa);
}

static const struct term *return_address(const struct frame *frame)
{
	const struct arch *arch = frame->context->arch;

	if (frame->context->pc_kind == PC_RETURNED)
		return term_constant(frame->pool, 0);
	if (arch->link_register != NO_REGISTER)
		return frame_register(frame, arch->link_register);
	return term_load(frame_register(frame, arch->stack_pointer), arch->word_size, false);
}

static char *caller_expression(const struct frame *frame)
{
	const struct term *caller = return_address(frame);
	unsigned bits = 8 * frame->context->arch->word_size;

	return caller->kind == TERM_LOAD ? g_strdup_printf("+0(%%%s):u%u", caller->left->text, bits)
					 : g_strdup_printf("%%%s:u%u", caller->text, bits);
}

static void remember_names(struct args *args, const GArray *variables)
{
	for (unsigned i = 0; i < variables->len; i++)
		if (g_array_index(variables, struct variable, i).name)
			args_saw_name(args, g_array_index(variables, struct variable, i).name);
}

static void remember_scope(const struct binding *binding)
{
	const struct scope *scope = &binding->scope;
	struct args *args = binding->args;

	args->saw_types |= scope->has_types;
	args->dwarf_problem = args->dwarf_problem ?: scope->frame.context->dwarf_problem;
	if (!pc_is_returning(scope->frame.context)) {
		remember_names(args, scope->parameters);
		remember_names(args, scope->locals);
	} else if (scope->results->len) {
		args_saw_name(args, "ret");
	}
	args->saw_call |= ends_call(binding);
	args->saw_void |= ends_call(binding) && !scope->results->len;
}

static bool shows_result(const struct site *site)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const char *name = ((const struct field *)site->fields->pdata[i])->name;

		if (strcmp(name, "ret") == 0 || g_str_has_prefix(name, "ret."))
			return true;
	}
	return false;
}

bool bind_site(struct site *site, const struct pc_context *context, struct args *args,
	       GError **error)
{
	scoped_binding binding = {.fetcher = {.site = site, .context = context}, .args = args};

	scope_open(&binding.scope, context, args);
	if (site->role == SITE_CALL_BEGIN || site->role == SITE_CALL_END || context->shares_frame)
		bind_frame(&binding);
	if (context->shares_frame)
		site->return_address =
			fetch_number(&binding.fetcher, return_address(&binding.scope.frame));
	if (site->role == SITE_TAIL)
		return true;
	remember_scope(&binding);
	if (!context->operands && !site->caller &&
	    (context->pc_kind == PC_ENTRY || context->pc_kind == PC_RETURNING))
		site->caller = caller_expression(&binding.scope.frame);
	if (!args->items->len)
		show_defaults(&binding);
	for (unsigned i = 0; i < args->items->len; i++)
		if (!bind_item(&binding, args->items->pdata[i], error))
			return false;
	if (ends_call(&binding) && !shows_result(site))
		show_results(&binding, "ret");
	return true;
}

void bind_skip_callers(struct site *site, const struct pc_context *context, uint64_t start,
		       uint64_t end)
{
	owned(pool) pool = pool_new();
	struct frame frame = {.context = context, .pool = pool};
	struct fetcher fetcher = {.site = site, .context = context, .uses_reserve = true};
	const struct term *distance = term_operate(OPERATION_SUBTRACT, return_address(&frame),
						   frame_address(&frame, start));
	struct formula *is_outside = fetch_number(
		&fetcher,
		term_with(OPERATION_XOR, term_with(OPERATION_LESS, distance, end - start), 1));

	site->condition = formula_both(site->condition, is_outside);
}

GPtrArray *variables_at(const struct pc_context *context)
{
	owned(site) site = site_new();
	scoped_binding binding = {.fetcher = {.site = site, .context = context}};

	scope_open(&binding.scope, context, NULL);
	return show_list(&binding, ROOT_VARS, true);
}
