#include "resolver/value/bind/task_fields.h"

#include "resolver/value/bind/compute.h"
#include "resolver/value/field/value_fields.h"

#include <string.h>

static bool keeps_name(const struct arg_spec *spec)
{
	return spec->is_named || spec->is_hidden || spec->has_out || spec->accessors->len ||
	       spec->left;
}

static char *plain_name(const struct args *args, const struct arg_spec *spec)
{
	return keeps_name(spec) ? g_strdup(spec->name)
				: g_strconcat(args_prefix(args), task_fact_name(spec->fact), NULL);
}

static char *marked_name(const struct args *args, const struct arg_spec *spec)
{
	return g_strconcat(args_prefix(args), "$", task_fact_name(spec->fact), NULL);
}

static bool is_taken(const struct args *args, const struct arg_spec *spec)
{
	g_autofree char *name = plain_name(args, spec);

	for (unsigned i = 0; i < args->specs->len; i++) {
		const struct arg_spec *other = args->specs->pdata[i];

		if (other == spec || other->is_hidden ||
		    (other->kind == BASE_TASK && !keeps_name(other)))
			continue;
		if (!arg_spec_is_list(other) && strcmp(other->name, name) == 0)
			return true;
	}
	return false;
}

static bool add_fact(struct field_builder *builder, const char *name, const struct arg_spec *spec,
		     GError **error)
{
	owned(arena) arena = arena_new();
	const struct term *term = term_hit(arena, spec->fact);
	bool is_pid = spec->fact == HIT_FACT_PID || spec->fact == HIT_FACT_PPID;
	struct value value = {.type = type_integer(sizeof(uint32_t), is_pid),
			      .location = location_of_term(term)};

	if (spec->fact != HIT_FACT_CGROUP)
		return add_value_fields(builder, name, value, &spec->cast, error);
	if (spec->cast.kind && (spec->cast.kind != CAST_STRING || cast_is_buffer(&spec->cast)))
		return refuse(error, EINVAL, "the cgroup is a path, so a string; drop the cast");
	field_build(builder, field_new(name, FIELD_STRING), &value,
		    (struct field_source){.address = term});
	fields_fit(builder, builder->site->fields->len - 1);
	return true;
}

bool add_task_field(struct field_builder *builder, const struct args *args, struct arg_spec *spec,
		    bool is_listed, GError **error)
{
	/* A variable keeps its name even if it is not shown, as `match` or `by` may ask for it. */
	spec->is_marked |= !keeps_name(spec) && (is_listed || is_taken(args, spec));

	g_autofree char *name = (spec->is_marked ? marked_name : plain_name)(args, spec);
	if (spec->fact != HIT_FACT_TASK)
		return add_fact(builder, name, spec, error);

	struct field *field = field_new(name, FIELD_UNKNOWN);
	field->task_word = g_strdup(spec->value);
	field_add(builder->site, field);
	return true;
}

/* The site's field of that name, if it is one of the task's. */
static struct field *task_field_named(const struct site *site, const char *name, enum hit_fact fact)
{
	struct field *field = (struct field *)site_find_field(site, name);

	if (!field || field->task_word)
		return field;
	return formula_uses_fact(field->number ?: field->address, fact) ? field : NULL;
}

static void mark(struct site *site, struct field *field, const char *name)
{
	const struct field *other = site_find_field(site, name);

	if (other && !other->is_hidden)
		return;
	g_ptr_array_remove(site->fields, (void *)other);
	g_free(field->name);
	field->name = g_strdup(name);
}

static void make_unknown(struct site *site, struct field *field, const struct arg_spec *spec)
{
	struct field *unknown = field_new(field->name, FIELD_UNKNOWN);
	unsigned index;

	unknown->is_hidden = field->is_hidden;
	unknown->why = g_strdup_printf("only other sites have this variable; the task's is $%s",
				       task_fact_name(spec->fact));
	g_ptr_array_find(site->fields, field, &index);
	site->fields->pdata[index] = unknown;
	field_free(field);
}

static void finish_spec(struct plan *plan, const struct args *args, const struct arg_spec *spec)
{
	g_autofree char *name = plain_name(args, spec);
	g_autofree char *marked = marked_name(args, spec);

	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct site *site = plan->sites->pdata[i];
		struct field *field = task_field_named(site, name, spec->fact);

		if (field && spec->names_variable)
			make_unknown(site, field, spec);
		else if (field && !field->is_hidden)
			mark(site, field, marked);
	}
}

void finish_task_fields(struct plan *plan, const struct args *args)
{
	for (unsigned i = 0; i < args->specs->len; i++) {
		const struct arg_spec *spec = args->specs->pdata[i];

		if (spec->may_mean_task && (spec->names_variable || spec->is_marked))
			finish_spec(plan, args, spec);
	}
}

bool bind_task_word(struct field_builder *builder, const struct arg_spec *spec,
		    const struct type *task, GError **error)
{
	owned(arena) arena = arena_new();
	struct operands operands = {.context = builder->context, .arena = arena, .task = task};
	struct value value;

	if (!spec->may_mean_task || spec->fact != HIT_FACT_TASK)
		return refuse(error, EINVAL, "it is not about $task alone");
	return value_compute(&operands, spec, &value, error) &&
	       add_value_fields(builder, TASK_VALUE_NAME, value, &spec->cast, error);
}
