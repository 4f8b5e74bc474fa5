/*
 * A name that one site lacks is only `?` there, so whether `args` makes sense is known only when
 * every site is bound. This then refuses a name that none had, writes the text that the `args` file
 * shows, and gathers the reasons for each `?` into the plan's notes.
 */
#include "resolver/value/bind/bind_plan.h"

#include "resolver/common/name.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/bind/start_fields.h"
#include "resolver/value/bind/task_fields.h"

#include <string.h>

#define MAX_NOTES 200

/* Whether `out.` or `start.` stands within a value, where it was taken for a variable. */
static bool misplaces(const struct arg_spec *spec, const char *prefix)
{
	g_autofree char *missing = g_strconcat(spec->missing ?: "", ".", NULL);

	return strcmp(missing, prefix) == 0 && strstr(spec->value, prefix);
}

static bool refuse_spec(const struct args *args, const struct arg_spec *spec, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const char *where = spec->is_of_start ? "at the start" : "here";
	const char *missing = spec->missing ?: spec->base ?: spec->value;

	if (spec->problem)
		return refuse(error, spec->problem->code, "args: `%s`: %s", spec->text,
			      spec->problem->message);
	if (!spec->has_out && g_strcmp0(spec->missing, "out") == 0 &&
	    g_str_has_prefix(spec->value, OUT_PREFIX))
		return refuse(error, EINVAL, "args: `%s`: " OUT_NEEDS_CALL, spec->text);
	if (misplaces(spec, OUT_PREFIX))
		return refuse(error, EINVAL,
			      "args: `%s`: on `call`, out. goes once, before all of a value; write "
			      "out.*p or out.buf:string[*length]",
			      spec->text);
	if (args->side != SPAN_NONE && misplaces(spec, START_PREFIX))
		return refuse(
			error, EINVAL,
			"args: `%s`: start. goes once, before all of a value; write start.*p, "
			"and record the end's values in fields of their own",
			spec->text);
	for (unsigned i = 0; i < args->names->len; i++) {
		const char *name = args->names->pdata[i];
		bool needs_mark =
			spec->is_of_start && name_is_built_in(name) && strcmp(name, "ret") != 0;

		g_string_append_printf(names, " %s%s%s", args_prefix(args), name,
				       needs_mark ? "_" : "");
	}
	if (!args->saw_types && args->dwarf_problem)
		return refuse(error, ENODATA, "args: `%s` needs type information, and %s", missing,
			      args->dwarf_problem);
	if (!args->saw_types)
		return refuse(
			error, ENODATA,
			"args: without type information there is no variable `%s`; install the "
			"debug file, or use arg1, arg2... or a raw fetch",
			missing);
	if (!names->len)
		return refuse(error, EINVAL,
			      "args: there is no variable `%s` %s, and no other; name a global or "
			      "use a raw fetch",
			      missing, where);
	return refuse(error, EINVAL, "args: there is no variable `%s` %s; there are:%s", missing,
		      where, names->str);
}

static char *current_list(const struct args *args)
{
	GString *text = g_string_new(args->wants_defaults ? args->defaults : args->text);

	/* `ret` alone would not ask for the default, but it is the default without parameters. */
	if (args->wants_defaults && args->saw_call && !args->saw_void)
		g_string_append(text, text->len ? " ret" : "ret");
	return g_string_free(text, FALSE);
}

struct unknown_field {
	const struct site *site; /* the first one */
	const struct field *field;
	unsigned count;
};

static void count_unknown(GArray *unknowns, const struct site *site, const struct field *field)
{
	struct unknown_field first = {site, field, 1};

	for (unsigned i = 0; i < unknowns->len; i++) {
		struct unknown_field *unknown = &g_array_index(unknowns, struct unknown_field, i);

		if (strcmp(unknown->field->name, field->name) == 0 &&
		    strcmp(unknown->field->why, field->why) == 0) {
			unknown->count++;
			return;
		}
	}
	if (unknowns->len < MAX_NOTES)
		g_array_append_val(unknowns, first);
}

static void note_unknown_fields(struct plan *plan)
{
	g_autoptr(GArray) unknowns = g_array_new(FALSE, FALSE, sizeof(struct unknown_field));

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (field->why)
				count_unknown(unknowns, site, field);
		}
	}
	for (unsigned i = 0; i < unknowns->len; i++) {
		const struct unknown_field *unknown =
			&g_array_index(unknowns, struct unknown_field, i);
		g_autoptr(GString) note = g_string_new(unknown->field->name);

		g_string_append(note, " is ?");
		if (unknown->count < plan->sites->len && unknown->site->description)
			g_string_append_printf(note, " at %s", unknown->site->description);
		if (unknown->count < plan->sites->len && unknown->count > 1)
			g_string_append_printf(note, " and %u more", unknown->count - 1);
		g_string_append_printf(note, ": %s", unknown->field->why);
		g_ptr_array_add(plan->notes, printable_copy(note->str));
	}
}

static bool is_shown(const struct plan *plan, const char *name)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct field *field = site_find_field(plan->sites->pdata[i], name);

		if (field && !field->is_hidden)
			return true;
	}
	return false;
}

/* A name that one site shows must not mean something else at another, as `pid` could. */
static void drop_hidden(struct plan *plan, const char *name)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		const struct field *field = site_find_field(site, name);

		if (field && field->is_hidden)
			g_ptr_array_remove(site->fields, (void *)field);
	}
}

bool bind_finish(struct plan *plan, struct args *args, GError **error)
{
	finish_task_fields(plan, args);
	for (unsigned i = 0; i < args->specs->len; i++) {
		const struct arg_spec *spec = args->specs->pdata[i];

		if (spec->is_hidden && is_shown(plan, spec->name))
			drop_hidden(plan, spec->name);
		else if (!spec->was_found)
			return refuse_spec(args, spec, error);
	}
	finish_span_side(plan, args);
	g_free(plan->args);
	plan->args = current_list(args);
	note_unknown_fields(plan);
	return true;
}
