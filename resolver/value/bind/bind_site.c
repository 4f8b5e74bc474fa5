/*
 * Binding one site: collect its variables (variables.c), turn each word of `args` into a value
 * (evaluate.c), and add the value's fields (value_fields.c). With no words, the fields are the
 * point's defaults: the parameters, the result, or at a line all that can be read.
 *
 * A site also records what probefs itself needs: the frame, by which a call's return is paired with
 * its entry, and the return address.
 */
#include "resolver/value/bind/bind_site.h"

#include "resolver/value/args/field_name.h"
#include "resolver/value/bind/evaluate.h"
#include "resolver/value/bind/field_members.h"
#include "resolver/value/bind/out_values.h"
#include "resolver/value/bind/start_fields.h"
#include "resolver/value/bind/task_fields.h"
#include "resolver/value/bind/variables.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/field/value_fields.h"
#include "resolver/value/location/cfa.h"

#include <string.h>

struct binding {
	struct variable_scope scope;
	struct field_builder builder;
	struct args *args;	      /* NULL when only listing variables */
	struct variable_scope *entry; /* at the end of a call, if some word needs it */
	GHashTable *values;	      /* of the fields without a cast; made with the first */
};

static void binding_close(struct binding *binding)
{
	g_clear_pointer(&binding->values, g_hash_table_unref);
	field_builder_close(&binding->builder);
	scope_clear(&binding->scope);
}

#define scoped_binding __attribute__((cleanup(binding_close))) struct binding

static bool ends_call(const struct binding *binding)
{
	return binding->builder.site->role != SITE_HIT && pc_is_returning(binding->builder.context);
}

static bool is_asked_for(const struct args *args, const char *variable)
{
	for (unsigned i = 0; args && i < args->specs->len; i++) {
		const struct arg_spec *spec = args->specs->pdata[i];

		if (spec->kind == BASE_VARIABLE && !spec->is_named && !spec->is_hidden &&
		    !spec->built_in && !spec->has_out && !spec->accessors->len &&
		    word_means(spec->base, variable) && !arg_spec_is_result(spec))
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

/* `cast` may be NULL. */
static bool add_value(struct binding *binding, const char *name, struct value value,
		      const struct cast *cast, GError **error)
{
	if (!binding->values)
		binding->values = field_values_new();
	if (!cast || !cast->kind)
		field_values_add(binding->values, name, &value);
	return add_value_fields(&binding->builder, name, value, cast, error);
}

static void add_variables(struct binding *binding, const GArray *variables, bool only_readable,
			  GPtrArray *shown)
{
	struct field_builder *builder = &binding->builder;

	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = variable_at(variables, i);
		unsigned first = builder->site->fields->len;

		if (!variable->name || scope_find(&binding->scope, variable->name) != variable ||
		    variable->is_thread_local || is_asked_for(binding->args, variable->name))
			continue;

		g_autofree char *own = field_name(variable->name);
		g_autofree char *name = g_strconcat(args_prefix(binding->args), own, NULL);
		builder->is_full = false;
		add_value(binding, name, variable->value, NULL, NULL);
		if (only_readable && !builder->is_full && !any_is_known(builder->site, first))
			g_ptr_array_set_size(builder->site->fields, (int)first);
		else
			g_ptr_array_add(shown, g_strdup(variable->name));
	}
}

/* Shows $params or $vars, and returns the names of the variables. */
static GPtrArray *add_list(struct binding *binding, enum base_kind list, bool only_readable)
{
	GPtrArray *shown = g_ptr_array_new_with_free_func(g_free);

	add_variables(binding, binding->scope.parameters, only_readable, shown);
	if (list == BASE_VARS)
		add_variables(binding, binding->scope.locals, true, shown);
	return shown;
}

static void add_results(struct binding *binding, const char *name)
{
	const struct variable_scope *scope = &binding->scope;

	for (unsigned i = 0; i < scope->results->len; i++) {
		g_autofree char *own = field_name(
			arena_printf(scope->frame.arena, "%s.%s", name, result_name(scope, i)));

		add_value(binding, scope->results->len > 1 ? own : name,
			  variable_at(scope->results, i)->value, NULL, NULL);
	}
}

static void add_defaults(struct binding *binding)
{
	enum pc_kind pc_kind = binding->builder.context->pc_kind;
	struct args *args = binding->args;

	if (ends_call(binding))
		return;
	if (pc_is_returning(binding->builder.context)) {
		add_results(binding, "ret");
		if (!args->defaults && binding->scope.results->len)
			args->defaults = g_strdup("ret");
	} else if (pc_kind != PC_OFFSET || binding->builder.context->operands) {
		bool is_line = pc_kind == PC_LINE;
		g_autoptr(GPtrArray) shown =
			add_list(binding, is_line ? BASE_VARS : BASE_PARAMS, is_line);

		args_saw_defaults(args, shown, is_line ? "$vars" : "$params");
	}
}

static void add_comm(struct binding *binding, const char *name)
{
	struct field_builder *builder = &binding->builder;
	struct field *field = field_new(name, FIELD_STRING);

	field->address = site_formula(builder, term_comm(binding->scope.frame.arena));
	field_add(builder->site, field);
	fields_fit(builder, builder->site->fields->len - 1);
}

static bool is_whole_result(const struct arg_spec *spec)
{
	spec = arg_spec_uncast(spec);
	return arg_spec_is_result(spec) && !spec->accessors->len;
}

/* Whether a list of variables gives a field of the entry the name that this word would have. */
static bool is_name_listed(const struct binding *binding, const struct arg_spec *spec)
{
	const struct args *args = binding->args;

	if (!binding->entry || !scope_find(binding->entry, spec->name) ||
	    is_asked_for(args, spec->name))
		return false;
	for (unsigned i = 0; i < args->specs->len; i++)
		if (arg_spec_is_list(args->specs->pdata[i]))
			return true;
	return false;
}

/* The return value is the one field that bears a built-in's name. */
static const char *spec_field_name(const struct binding *binding, const struct arg_spec *spec)
{
	struct arena *arena = binding->scope.frame.arena;
	const char *prefix = args_prefix(binding->args);

	if (!pc_is_returning(binding->builder.context) || !arg_spec_mentions_result(spec) ||
	    spec->is_hidden)
		return spec->name;
	if (spec->is_named)
		return !spec->is_of_start && g_str_has_prefix(spec->text, "ret=") ? "ret"
										  : spec->name;
	if (is_whole_result(spec))
		return arena_printf(arena, "%sret", prefix);
	if (is_name_listed(binding, spec))
		return arena_printf(arena, OUT_PREFIX "%s", spec->name);

	const char *own = spec->name + strlen(prefix);
	if (binding->scope.results->len > 1 && arg_spec_is_result(spec) &&
	    spec->accessors->len == 1 && !g_str_has_prefix(own, "ret."))
		return arena_printf(arena, "%sret.%s", prefix, own);
	return spec->name;
}

static bool evaluate_spec(struct binding *binding, const struct arg_spec *spec, struct value *value,
			  GError **error)
{
	bool is_whole = binding->builder.site->role == SITE_CALL_WHOLE;
	struct call_scopes call = {binding->entry, &binding->scope,
				   is_whole ? NULL : binding->args->saved};

	return spec->is_out && binding->entry
		       ? out_evaluate(&call, spec, value, error)
		       : arg_spec_evaluate(&binding->scope, spec, value, error);
}

static bool add_spec(struct binding *binding, struct arg_spec *spec, GError **error)
{
	const char *name = spec_field_name(binding, spec);
	bool is_returning = pc_is_returning(binding->builder.context);
	struct value value;

	if (arg_spec_is_list(spec)) {
		if (is_returning)
			return refuse(
				error, EINVAL,
				"variables are gone when a function returns; use the point `call`");
		g_ptr_array_unref(add_list(binding, spec->kind,
					   spec->kind == BASE_VARS &&
						   binding->builder.context->pc_kind == PC_LINE));
		binding->builder.is_full = false;
		return true;
	}
	if (spec->built_in) {
		unsigned first = binding->builder.site->fields->len;

		add_start_built_in(binding->builder.site, spec);
		fields_fit(&binding->builder, first);
		return true;
	}
	if (arg_spec_means_task(&binding->scope, spec))
		return add_task_field(&binding->builder, binding->args, spec,
				      scope_find(&binding->scope, task_fact_name(spec->fact)),
				      error);
	spec->names_variable = true;
	if (spec->kind == BASE_COMM) {
		add_comm(binding, name);
		return true;
	}
	if (is_returning && is_whole_result(spec) && spec->kind == BASE_VARIABLE &&
	    !spec->cast.kind && binding->scope.results->len) {
		add_results(binding, name);
		return true;
	}
	return evaluate_spec(binding, spec, &value, error) &&
	       add_value(binding, name, value, &spec->cast, error);
}

static bool bind_spec(struct binding *binding, struct arg_spec *spec, GError **error)
{
	struct site *site = binding->builder.site;
	GError *problem = NULL;

	if (site->role != SITE_HIT && strcmp(spec->text, "duration") == 0) {
		spec->was_found = true; /* every call has it */
		return true;
	}
	if (site->role != SITE_HIT &&
	    (spec->is_out || arg_spec_mentions_result(spec)) != ends_call(binding))
		return true;
	binding->builder.is_full = false;
	if (add_spec(binding, spec, &problem))
		spec->was_found = true;
	else if (!is_whole_result(spec) || !pc_is_returning(binding->builder.context))
		field_add_unknown(site, spec_field_name(binding, spec),
				  problem ? problem->message
					  : "this function has no such variable");
	if (problem)
		arg_spec_failed(spec, problem);
	return !binding->builder.is_full ||
	       refuse(error, E2BIG,
		      "args: one event has no room for `%s` and all before it; use a second probe",
		      spec->text);
}

/*
 * False unless the word names a member of one of the site's fields, or what they are members of. A
 * pointer that is shown as what it points to, as a Rust Box is, stands for its address.
 */
static bool add_field_member(struct binding *binding, struct arg_spec *spec)
{
	struct site *site = binding->builder.site;
	GError *problem = NULL;
	struct value value;

	if (!binding->values || !field_values_find_member(binding->values, spec, &value, &problem))
		return false;
	if (problem) {
		arg_spec_failed(spec, problem);
		return true;
	}

	bool is_address = site_shows_members_of(site, spec->name);
	if (!is_address || type_resolve(value.type).kind == TYPE_POINTER)
		add_value_fields(&binding->builder, spec->name, value,
				 is_address ? &(struct cast){.kind = CAST_HEX} : NULL, NULL);
	spec->was_found = true;
	return true;
}

static bool bind_hidden(struct binding *binding, struct arg_spec *spec, GError **error)
{
	struct site *site = binding->builder.site;
	unsigned first = site->fields->len;

	if (site_find_field(site, spec->name))
		return true;
	if (!add_field_member(binding, spec) && !goes_on_from_given_name(binding->args, spec) &&
	    !bind_spec(binding, spec, error))
		return false;
	fields_hide(site, first);
	return true;
}

static bool bind_specs(struct binding *binding, bool hidden, GError **error)
{
	for (unsigned i = 0; i < binding->args->specs->len; i++) {
		struct arg_spec *spec = binding->args->specs->pdata[i];

		if (spec->is_hidden == hidden &&
		    !(hidden ? bind_hidden : bind_spec)(binding, spec, error))
			return false;
	}
	return true;
}

static void bind_goroutine(struct binding *binding)
{
	const struct term *goroutine = frame_goroutine(&binding->scope.frame);
	struct site *site = binding->builder.site;

	if (goroutine && !site->thread)
		site->thread = site_formula(&binding->builder, goroutine);
}

/* A goroutine's stack moves as it grows, so its frames are told by their depth. */
static void bind_frame(struct binding *binding)
{
	struct frame_state *frame = &binding->scope.frame;
	const struct arch *arch = frame->context->arch;
	struct site *site = binding->builder.site;
	const struct term *cfa = frame_cfa(frame);
	const struct term *goroutine = frame_goroutine(frame);

	if (frame->context->pc_kind == PC_RETURNED && binding->scope.pops_result)
		cfa = term_with(OPERATION_SUBTRACT, cfa, arch->word_size);
	if (goroutine) {
		const struct term *stack_top =
			term_load(term_add(goroutine, arch->word_size), arch->word_size, false);

		cfa = term_operate(OPERATION_SUBTRACT, cfa, stack_top);
	}
	bind_goroutine(binding);
	site->frame = site_formula(&binding->builder, cfa);
}

static const struct term *return_address(const struct frame_state *frame)
{
	const struct arch *arch = frame->context->arch;

	if (frame->context->pc_kind == PC_RETURNED)
		return term_constant(frame->arena, 0);
	if (arch->link_register != NO_REGISTER)
		return frame_register(frame, arch->link_register);
	return term_load(frame_register(frame, arch->stack_pointer), arch->word_size, false);
}

static void remember_names(struct args *args, const GArray *variables)
{
	for (unsigned i = 0; i < variables->len; i++)
		if (variable_at(variables, i)->name)
			args_saw_name(args, variable_at(variables, i)->name);
}

static void remember_scope(const struct binding *binding)
{
	const struct variable_scope *scope = &binding->scope;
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

static bool bind_with_entry(struct site *site, const struct pc_context *context,
			    struct variable_scope *entry, struct args *args, GError **error)
{
	scoped_binding binding = {
		.builder = {.site = site, .context = context}, .args = args, .entry = entry};

	variables_collect(&binding.scope, context, args);
	if (site->role == SITE_CALL_END)
		out_locate_result(&(struct call_scopes){entry, &binding.scope, args->saved});
	if (!site->frame && (site->role == SITE_CALL_BEGIN || site->role == SITE_CALL_END ||
			     site->role == SITE_CALL_WHOLE || context->shares_frame))
		bind_frame(&binding);
	if (args->side != SPAN_NONE)
		bind_goroutine(&binding);
	if (!site->return_address && context->shares_frame)
		site->return_address =
			site_formula(&binding.builder, return_address(&binding.scope.frame));
	if (site->role == SITE_TAIL)
		return true;
	remember_scope(&binding);
	if (!context->operands && !site->caller &&
	    (context->pc_kind == PC_ENTRY || context->pc_kind == PC_RETURNING))
		site->caller = site_formula(&binding.builder, return_address(&binding.scope.frame));
	field_builder_open(&binding.builder);
	if (args->wants_defaults)
		add_defaults(&binding);
	if (!bind_specs(&binding, false, error))
		return false;
	if (ends_call(&binding) && !shows_result(site))
		add_results(&binding, "ret");
	return bind_specs(&binding, true, error);
}

bool bind_site(struct site *site, const struct pc_context *context, struct args *args,
	       GError **error)
{
	return bind_with_entry(site, context, NULL, args, error);
}

bool bind_call_end(struct site *site, const struct pc_context *context,
		   const struct pc_context *entry, struct args *args, GError **error)
{
	struct variable_scope scope;

	if (!args->has_out)
		return bind_site(site, context, args, error);
	variables_collect(&scope, entry, args);

	bool is_bound = bind_with_entry(site, context, &scope, args, error);
	scope_clear(&scope);
	return is_bound;
}

void bind_skip_callers(struct site *site, const struct pc_context *context, uint64_t start,
		       uint64_t end)
{
	owned(arena) arena = arena_new();
	struct frame_state frame = {.context = context, .arena = arena};
	struct field_builder builder = {.site = site, .context = context};
	const struct term *distance = term_operate(OPERATION_SUBTRACT, return_address(&frame),
						   frame_address(&frame, start));
	struct formula *is_outside = site_formula(
		&builder,
		term_with(OPERATION_XOR, term_with(OPERATION_LESS, distance, end - start), 1));

	site->condition = formula_both(site->condition, is_outside);
}

GPtrArray *variables_at(const struct pc_context *context)
{
	owned(site) site = site_new();
	scoped_binding binding = {.builder = {.site = site, .context = context}};

	site->address = context->address;
	site->file_offset = context->file_offset;
	field_builder_open(&binding.builder);
	variables_collect(&binding.scope, context, NULL);
	return add_list(&binding, BASE_VARS, true);
}
