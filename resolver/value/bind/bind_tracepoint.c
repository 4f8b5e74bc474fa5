/*
 * A tracepoint has no variables to locate: the kernel writes a fixed record, which its `format`
 * file describes. So `args` can only choose, rename and cast the fields of that record, and add
 * those of the task.
 */
#include "resolver/value/bind/bind_tracepoint.h"

#include "arch/machines.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/bind/start_fields.h"
#include "resolver/value/bind/task_fields.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/field/value_fields.h"
#include "resolver/value/type/tracepoint_format.h"

#include <string.h>

/* The first steps of a number give it as the tracepoint declares it; the rest cast it. */
#define STEPS_AS_RECORDED 4

static bool is_size(unsigned size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool is_text(const struct tep_format_field *source)
{
	const char *type = source->type;

	if (!(source->flags & TEP_FIELD_IS_ARRAY) || !source->size)
		return false;
	if (source->flags & TEP_FIELD_IS_DYNAMIC)
		type += strcspn(type, " ") + 1;
	return g_str_has_prefix(type, "char[") || g_str_has_prefix(type, "const char[");
}

static struct formula_step address_step(struct site *site, const struct tep_format_field *source)
{
	return (struct formula_step){FORMULA_FIELD, site_intern(site, source->name)};
}

static struct formula *address_of(struct site *site, const struct tep_format_field *source)
{
	struct formula_step step = address_step(site, source);

	return formula_new(&step, 1);
}

/* A system call's tracepoint widens every argument to an unsigned word, but names its real type. */
static struct type number_type(const struct tep_format_field *source, unsigned size)
{
	const char *text =
		source->type + (g_str_has_prefix(source->type, "const ") ? strlen("const ") : 0);
	struct type type;

	if (tracepoint_format_integer(text, sizeof(long), &type) && type.size <= size)
		return type;
	type = type_integer(size, source->flags & TEP_FIELD_IS_SIGNED);
	if (source->flags & TEP_FIELD_IS_POINTER)
		type = type_word(size);
	else if (strcmp(text, "bool") == 0)
		type.kind = TYPE_BOOL;
	return type;
}

static struct field *new_number(const char *name, const struct type *type, const struct cast *cast)
{
	enum field_kind kind = type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;

	if (cast->kind)
		kind = cast_field_kind(cast);
	else if (type->kind != TYPE_INTEGER)
		kind = type->kind == TYPE_BOOL ? FIELD_BOOL : FIELD_HEX;

	struct field *field = field_new(name, kind);
	field->size = cast->size ?: type->size;
	field->is_signed = kind == FIELD_SIGNED;
	return field;
}

static void add_number(struct site *site, const char *name, const struct tep_format_field *source,
		       const struct cast *cast)
{
	struct type type = number_type(source, source->size);
	struct field *field = new_number(name, &type, cast);
	bool is_signed = source->flags & TEP_FIELD_IS_SIGNED;
	struct formula_step steps[] = {
		address_step(site, source),
		{FORMULA_LOAD, source->size},
		{FORMULA_CONSTANT, 8 * (uint64_t)source->size},
		{FORMULA_OPERATION, is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND},
		{FORMULA_CONSTANT, 8 * type.size},
		{FORMULA_OPERATION, type.is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND},
		{FORMULA_CONSTANT, cast->bit_offset},
		{FORMULA_OPERATION, OPERATION_SHIFT_RIGHT},
		{FORMULA_CONSTANT, cast->bit_size ?: 8U * field->size},
		{FORMULA_OPERATION, field->is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND},
	};
	bool is_plain = type.size == (unsigned)source->size && field->size == source->size &&
			field->is_signed == is_signed && !cast->bit_size;

	field->number = formula_new(steps, is_plain ? STEPS_AS_RECORDED : G_N_ELEMENTS(steps));
	field_add(site, field);
}

static void add_array(struct site *site, const char *name, const struct tep_format_field *source,
		      const struct cast *cast)
{
	struct type type = number_type(source, source->elementsize);
	struct field *field = new_number(name, &type, cast);

	field->address = address_of(site, source);
	field->count = cast->count ?: (unsigned)source->size / field->size;
	field_add(site, field);
}

static bool cast_fits(const struct tep_format_field *source, const struct cast *cast)
{
	if (!cast->kind)
		return true;
	if (cast->kind > CAST_USER_STRING || cast->limit || cast->length)
		return false;
	if (cast->kind == CAST_STRING || cast->kind == CAST_USER_STRING)
		return source->flags & TEP_FIELD_IS_ARRAY && source->elementsize <= 1;
	if (!(source->flags & TEP_FIELD_IS_ARRAY))
		return !cast->count;
	return !(source->flags & TEP_FIELD_IS_DYNAMIC) && cast->kind != CAST_BITS &&
	       cast->size * MAX(cast->count, 1) <= (unsigned)source->size;
}

static void add_field(struct site *site, const char *name, const struct tep_format_field *source,
		      const struct cast *cast)
{
	bool is_array = source->flags & TEP_FIELD_IS_ARRAY;
	bool is_dynamic = source->flags & TEP_FIELD_IS_DYNAMIC;

	if (cast->kind ? cast->kind >= CAST_STRING : is_text(source)) {
		struct field *field = field_new(name, FIELD_STRING);

		field->address = address_of(site, source);
		field->limit = is_dynamic ? 0 : source->size;
		field_add(site, field);
	} else if (!is_array && is_size(source->size)) {
		add_number(site, name, source, cast);
	} else if (is_array && !is_dynamic && is_size(source->elementsize) &&
		   (unsigned)source->size >= source->elementsize && source->size <= UINT16_MAX) {
		add_array(site, name, source, cast);
	} else {
		field_add_unknown(site, name,
				  "it is neither a number, a string nor an array of fixed length");
	}
}

static void add_all(struct site *site, const struct tep_format_field *fields,
		    const struct args *args, GPtrArray *names)
{
	for (const struct tep_format_field *source = fields; source; source = source->next) {
		g_autofree char *own = field_name(source->name);
		g_autofree char *name = g_strconcat(args_prefix(args), own, NULL);

		add_field(site, name, source, &(struct cast){0});
		if (names)
			g_ptr_array_add(names, source->name);
	}
}

static const struct tep_format_field *find_source(const struct tep_format_field *fields,
						  const char *word)
{
	while (fields && !word_means(word, fields->name))
		fields = fields->next;
	return fields;
}

static bool add_of_task(struct site *site, const struct tep_format_field *fields,
			const struct args *args, struct arg_spec *spec, GError **error)
{
	struct pc_context context = {.arch = arch_running(), .in_kernel = true};
	struct field_builder builder = {.site = site, .context = &context};

	return add_task_field(&builder, args, spec, find_source(fields, task_fact_name(spec->fact)),
			      error);
}

static void add_spec(struct site *site, const struct tep_format_field *fields,
		     const struct args *args, struct arg_spec *spec)
{
	const struct tep_format_field *source =
		spec->kind == BASE_VARIABLE ? find_source(fields, spec->base) : NULL;
	GError *problem = NULL;

	if (arg_spec_is_list(spec)) {
		add_all(site, fields, args, NULL);
		spec->was_found = true;
		return;
	}
	if (spec->built_in) {
		add_start_built_in(site, spec);
		spec->was_found = true;
		return;
	}
	spec->names_variable |= source != NULL;
	if (spec->may_mean_task && !source) {
		spec->was_found |= add_of_task(site, fields, args, spec, &problem);
		if (!problem)
			return;
	} else if (spec->kind != BASE_VARIABLE || (source && spec->accessors->len)) {
		refuse(&problem, EOPNOTSUPP,
		       "a tracepoint records only its own fields; name one, or probe a function");
	} else if (source && !cast_fits(source, &spec->cast)) {
		refuse(&problem, EINVAL, "that cast does not fit the type %s; drop it",
		       source->type);
	} else if (source) {
		add_field(site, spec->name, source, &spec->cast);
		spec->was_found = true;
		return;
	}
	field_add_unknown(site, spec->name,
			  problem ? problem->message : "this event has no such field");
	if (problem)
		arg_spec_failed(spec, problem);
}

bool bind_tracepoint(struct site *site, const char *format, struct args *args, GError **error)
{
	struct tep_format_field *fields;
	owned(tep_handle) handle = tracepoint_format_parse(format, &fields);
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (!handle)
		return refuse(error, EOPNOTSUPP,
			      "libtraceevent cannot parse this tracepoint's format");
	args->saw_types = true;
	for (const struct tep_format_field *source = fields; source; source = source->next)
		args_saw_name(args, source->name);
	if (args->wants_defaults) {
		add_all(site, fields, args, names);
		args_saw_defaults(args, names, "$params");
	}
	for (unsigned i = 0; i < args->specs->len; i++) {
		struct arg_spec *spec = args->specs->pdata[i];
		unsigned first = site->fields->len;

		if (!spec->is_hidden || !site_find_field(site, spec->name))
			add_spec(site, fields, args, spec);
		if (spec->is_hidden)
			fields_hide(site, first);
	}
	return true;
}
