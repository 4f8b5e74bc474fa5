#include "resolver/value/bind/start_fields.h"

#include "resolver/value/field/field_builder.h"

#include <string.h>

static struct field *fact_field(const char *name, enum hit_fact fact, unsigned size)
{
	struct field *field = field_new(name, FIELD_UNSIGNED);

	field->size = size;
	field->number = formula_new(&(struct formula_step){FORMULA_HIT, fact}, 1);
	field->style = fact == HIT_FACT_TIME ? STYLE_TIME : STYLE_PLAIN;
	return field;
}

static struct field *comm_field(const char *name)
{
	struct field *field = field_new(name, FIELD_STRING);

	field->address = formula_new(&(struct formula_step){FORMULA_COMM, 0}, 1);
	field->style = STYLE_COMM;
	return field;
}

void add_start_built_in(struct site *site, const struct arg_spec *spec)
{
	if (spec->built_in == START_COMM)
		field_add(site, comm_field(spec->name));
	else if (spec->built_in == START_TID)
		field_add(site, fact_field(spec->name, HIT_FACT_TID, sizeof(uint32_t)));
	else if (spec->built_in == START_CPU)
		field_add(site, fact_field(spec->name, HIT_FACT_CPU, sizeof(uint16_t)));
	else if (spec->built_in == START_TIME)
		field_add(site, fact_field(spec->name, HIT_FACT_TIME, sizeof(uint64_t)));
}

static void ask_for_stack(struct plan *plan, const struct args *args)
{
	for (unsigned i = 0; i < args->specs->len; i++) {
		const struct arg_spec *spec = args->specs->pdata[i];

		if (spec->built_in != START_STACK)
			continue;
		plan->wants_stack = true;
		if (!spec->is_hidden)
			plan->stack_name = g_strdup(spec->name);
	}
}

/* The length of the part of a name that the start has taken, as `a` is of `a.b`; or 0. */
static size_t taken_length(const struct args *args, const char *name)
{
	if (g_str_has_prefix(name, START_PREFIX))
		return strlen(START_PREFIX) - 1;
	for (unsigned i = 0; i < args->start_names->len; i++) {
		const char *taken = args->start_names->pdata[i];

		if (g_str_has_prefix(name, taken) && strchr(".[", name[strlen(taken)]))
			return strlen(taken);
	}
	return 0;
}

/* As within a site, the name that was not chosen gets a number. */
static void give_way(struct site *site, struct field *field, const struct args *args)
{
	int length = (int)taken_length(args, field->name);

	for (unsigned copy = 2; length; copy++) {
		g_autofree char *name = g_strdup_printf("%.*s_%u%s", length, field->name, copy,
							field->name + length);

		if (!site_find_field(site, name) && !taken_length(args, name)) {
			g_free(field->name);
			field->name = g_steal_pointer(&name);
			return;
		}
	}
}

void finish_span_side(struct plan *plan, const struct args *args)
{
	ask_for_stack(plan, args);
	for (unsigned i = 0; args->side == SPAN_END && i < plan->sites->len; i++) {
		struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++)
			give_way(site, site->fields->pdata[j], args);
	}
}
