/*
 * A tracepoint has no variables to locate: the kernel writes a record, which its `format` file
 * describes. The record's fields are made the variables of a scope, and a word of `args` is then
 * evaluated as at any other site. Only the registers are missing.
 */
#include "resolver/value/tracepoint/bind_tracepoint.h"

#include "arch/machines.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/bind/compute.h"
#include "resolver/value/bind/evaluate.h"
#include "resolver/value/bind/start_fields.h"
#include "resolver/value/bind/task_fields.h"
#include "resolver/value/field/value_fields.h"
#include "resolver/value/tracepoint/named_fields.h"
#include "resolver/value/tracepoint/record_fields.h"
#include "resolver/value/tracepoint/record_reads.h"
#include "resolver/value/tracepoint/record_type.h"

struct event_binding {
	struct tracepoint_binder *binder;
	struct args *args;
	const GPtrArray *all_sources; /* the first struct tep_format_field of each event */
	struct kernel_constants constants;

	/* Of one site. */
	const char *format;
	const struct tep_format_field *sources;
	struct field_builder builder;
	struct variable_scope scope;
};

static bool miss_type(const struct pc_context *context, int tag G_GNUC_UNUSED,
		      const char *name G_GNUC_UNUSED, struct type *type G_GNUC_UNUSED)
{
	((struct tracepoint_binder *)context)->wants_kernel = true;
	return false;
}

struct tracepoint_binder tracepoint_binder(const struct engine_limits *limits)
{
	static const struct pc_lookups lookups = {.other_type = miss_type};

	return (struct tracepoint_binder){.context = {.arch = arch_running(),
						      .limits = limits,
						      .lookups = &lookups,
						      .pc_kind = PC_OFFSET,
						      .in_kernel = true}};
}

static const struct tep_format_field *find_source(const struct tep_format_field *sources,
						  const char *word)
{
	while (sources && !word_means(word, sources->name))
		sources = sources->next;
	return sources;
}

static void add_all(struct event_binding *binding, GPtrArray *names)
{
	for (const struct tep_format_field *each = binding->sources; each; each = each->next) {
		g_autofree char *own = field_name(each->name);
		g_autofree char *name = g_strconcat(args_prefix(binding->args), own, NULL);

		add_with_words(binding->builder.site, name, each, binding->format);
		if (names)
			g_ptr_array_add(names, each->name);
	}
}

/* A field that only some events of a glob have is missing from the others, and not a global. */
static bool is_global(struct event_binding *binding, const char *name)
{
	struct tracepoint_binder *binder = binding->binder;

	for (unsigned i = 0; name && i < binding->all_sources->len; i++)
		if (find_source(binding->all_sources->pdata[i], name))
			return false;
	binder->wants_kernel = true;
	return binder->offer_global && binder->offer_global(binder, name);
}

/* False without an error where there is nothing of that name. */
static bool check_base(struct event_binding *binding, const struct arg_spec *spec, GError **error)
{
	enum hit_fact fact;

	switch (spec->kind) {
	case BASE_VARIABLE:
		return find_source(binding->sources, spec->base) ||
		       task_fact_find(spec->base, &fact) || is_global(binding, spec->base);
	case BASE_SYMBOL:
		is_global(binding, NULL);
		return true;
	case BASE_REGISTER:
	case BASE_ARGUMENT:
	case BASE_STACK_SLOT:
	case BASE_STACK:
	case BASE_RETVAL:
		return refuse(error, EOPNOTSUPP,
			      "a tracepoint has no registers; name one of its fields, or probe a "
			      "function");
	default:
		return true;
	}
}

static bool find_operand(const struct operands *operands, const struct arg_spec *spec,
			 struct value *value, unsigned *used, GError **error)
{
	struct event_binding *binding = operands->data;

	if (!check_base(binding, spec, error) ||
	    !scope_find_operand(&binding->scope, spec, value, used, error))
		return false;
	if (spec->accessors->len && accessor_at(spec, 0)->kind < ACCESS_LOAD)
		value->type = record_type_to_follow(value->type);
	return true;
}

static bool add_evaluated(struct event_binding *binding, const struct arg_spec *spec,
			  GError **error)
{
	struct operands operands = {.context = binding->builder.context,
				    .arena = binding->scope.frame.arena,
				    .scope = &binding->scope,
				    .find = find_operand,
				    .data = binding};
	struct value value;

	binding->binder->lacks_types = false;
	if (value_compute(&operands, spec, &value, error) &&
	    add_value_fields(&binding->builder, spec->name, value, &spec->cast, error))
		return true;
	binding->binder->wants_kernel = true;
	if (!binding->binder->lacks_types)
		return false;
	g_clear_error(error);
	return refuse(error, ENODATA,
		      "it needs the kernel's types, and there is neither BTF nor a debug file; "
		      "install that, or read at an offset, as in +8(pointer):u32");
}

/* The engine is offered the fields only once they have their final formulas. */
static bool add_confined(struct event_binding *binding, const struct arg_spec *spec, GError **error)
{
	struct field_builder *builder = &binding->builder;
	struct site_budget *budget = g_steal_pointer(&builder->budget);
	unsigned first = builder->site->fields->len;
	bool is_added = add_evaluated(binding, spec, error) &&
			confine_reads(builder->site, first, binding->sources, error);

	builder->budget = budget;
	if (is_added)
		fields_fit(builder, first);
	else
		g_ptr_array_set_size(builder->site->fields, (int)first);
	return is_added;
}

static void add_comm(struct event_binding *binding, const char *name)
{
	struct field *field = field_new(name, FIELD_STRING);

	field->address = site_formula(&binding->builder, term_comm(binding->scope.frame.arena));
	field_add(binding->builder.site, field);
}

static bool add_spec(struct event_binding *binding, struct arg_spec *spec, GError **error)
{
	struct site *site = binding->builder.site;
	const struct tep_format_field *source =
		spec->kind == BASE_VARIABLE ? find_source(binding->sources, spec->base) : NULL;
	bool is_whole = source && !spec->accessors->len;

	spec->names_variable |= source && !spec->built_in;
	if (arg_spec_is_list(spec))
		add_all(binding, NULL);
	else if (spec->built_in)
		add_start_built_in(site, spec);
	else if (spec->kind == BASE_COMM)
		add_comm(binding, spec->name);
	else if (spec->may_mean_task && !source)
		return add_task_field(&binding->builder, binding->args, spec,
				      find_source(binding->sources, task_fact_name(spec->fact)),
				      error);
	else if (is_whole && !spec->cast.kind)
		add_with_words(site, spec->name, source, binding->format);
	else if (is_whole && spec->cast.kind == CAST_NAME)
		return add_in_words(site, spec->name, source, binding->format, &binding->constants,
				    error);
	else if (is_whole && cast_is_of_all_bytes(source, &spec->cast))
		add_recorded_bytes(site, spec->name, source);
	else if (is_whole && cast_is_of_elements(source, &spec->cast))
		return add_recorded_elements(site, spec->name, source, &spec->cast, error) &&
		       confine_reads(site, site->fields->len - 1, binding->sources, error);
	else
		return add_confined(binding, spec, error);
	return true;
}

static bool bind_spec(struct event_binding *binding, struct arg_spec *spec, GError **error)
{
	struct site *site = binding->builder.site;
	unsigned first = site->fields->len;
	GError *problem = NULL;

	if (spec->is_hidden && site_find_field(site, spec->name))
		return true;
	if (add_spec(binding, spec, &problem))
		spec->was_found = true;
	else
		field_add_unknown(site, spec->name,
				  problem ? problem->message : "this event has no such field");
	if (problem)
		arg_spec_failed(spec, problem);
	if (spec->is_hidden)
		fields_hide(site, first);
	return !binding->builder.is_full ||
	       refuse(error, E2BIG,
		      "args: one event has no room for `%s` and all before it; use a second probe",
		      spec->text);
}

static void fill_scope(struct event_binding *binding)
{
	struct variable_scope *scope = &binding->scope;

	scope_init(scope, &binding->binder->context);
	scope->has_types = true;
	for (const struct tep_format_field *each = binding->sources; each; each = each->next) {
		struct variable variable = {
			.name = each->name,
			.value = {.type = record_type(scope->frame.context, each),
				  .location = location_in_memory(
					  term_field(scope->frame.arena, each->name), false)}};

		g_array_append_val(scope->parameters, variable);
		args_saw_name(binding->args, each->name);
	}
}

static bool bind_event(struct event_binding *binding, struct site *site, GError **error)
{
	struct args *args = binding->args;
	bool is_bound = true;

	binding->builder =
		(struct field_builder){.site = site, .context = &binding->binder->context};
	fill_scope(binding);
	if (args->wants_defaults) {
		g_autoptr(GPtrArray) names = g_ptr_array_new();

		add_all(binding, names);
		args_saw_defaults(args, names, "$params");
	}
	if (args->specs->len)
		field_builder_open(&binding->builder);
	for (unsigned i = 0; is_bound && i < args->specs->len; i++)
		is_bound = bind_spec(binding, args->specs->pdata[i], error);
	field_builder_close(&binding->builder);
	scope_clear(&binding->scope);
	return is_bound;
}

bool bind_tracepoints(struct tracepoint_binder *binder, struct plan *plan,
		      const char *const *formats, struct args *args, GError **error)
{
	g_autoptr(GPtrArray) handles = g_ptr_array_new_with_free_func((GDestroyNotify)tep_free);
	g_autoptr(GPtrArray) all_sources = g_ptr_array_new();
	struct event_binding binding = {.binder = binder,
					.args = args,
					.all_sources = all_sources,
					.constants.context = &binder->context};
	bool is_bound = true;

	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct tep_format_field *sources;
		struct tep_handle *handle = tracepoint_format_parse(formats[i], &sources);

		if (!handle)
			return refuse(error, EOPNOTSUPP,
				      "libtraceevent cannot parse this tracepoint's format");
		g_ptr_array_add(handles, handle);
		g_ptr_array_add(all_sources, sources);
	}
	args->saw_types = true;
	for (unsigned i = 0; is_bound && i < plan->sites->len; i++) {
		binding.format = formats[i];
		binding.sources = all_sources->pdata[i];
		is_bound = bind_event(&binding, plan->sites->pdata[i], error);
	}
	binder->wants_kernel |= binding.constants.by_name != NULL;
	kernel_constants_clear(&binding.constants);
	return is_bound;
}
