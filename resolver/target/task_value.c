#include "resolver/target/task_value.h"

#include "arch/machines.h"
#include "resolver/common/name.h"
#include "resolver/site/context/position_context.h"
#include "resolver/value/args/word_parse.h"
#include "resolver/value/bind/task_fields.h"
#include "resolver/value/type/complete.h"

#include <dwarf.h>
#include <string.h>

static bool find_task_type(struct image *vmlinux, struct pc_context *context, Dwarf_Die *die,
			   struct type *type, GError **error)
{
	static const char name[] = "task_struct";

	types_context(vmlinux, name, context, die);
	if (type_find(context, DW_TAG_structure_type, name, type))
		return true;

	g_autofree char *remedy = vmlinux->ops->debug_remedy(vmlinux);
	return refuse(error, ENODATA,
		      "the members of $task need the kernel's BTF or DWARF; use an offset, as in "
		      "+8($task):u32, or %s",
		      remedy);
}

struct plan *task_value_plan(struct image *vmlinux, const char *word, GError **error)
{
	owned(arg_spec) spec = arg_spec_parse(word, 1, &(struct word_syntax){0}, error);
	owned(plan) plan = plan_new(PLAN_KERNEL);
	struct pc_context context = {.arch = arch_running(), .in_kernel = true};
	struct field_builder builder = {.site = site_new(), .context = &context};
	bool is_typed = spec && arg_spec_any(spec, arg_spec_needs_type);
	struct type type;
	Dwarf_Die die;

	g_ptr_array_add(plan->sites, builder.site);
	if (!spec || (is_typed && !find_task_type(vmlinux, &context, &die, &type, error)) ||
	    !bind_task_word(&builder, spec, is_typed ? &type : NULL, error))
		return NULL;
	return g_steal_pointer(&plan);
}

struct filling {
	struct plan *plan;
	struct target *kernel;
	GHashTable *answers; /* struct plan, by word */
};

static char *name_after(const struct field *place, const struct field *value)
{
	return g_strconcat(place->name, value->name + strlen(TASK_VALUE_NAME), NULL);
}

static void note_unknown(struct plan *plan, const struct field *place, const GPtrArray *values)
{
	for (unsigned i = 0; i < values->len; i++) {
		const struct field *value = values->pdata[i];
		g_autofree char *name = name_after(place, value);
		g_autofree char *note = g_strconcat(name, " is ?: ", value->why, NULL);

		if (value->why)
			g_ptr_array_add(plan->notes, printable_copy(note));
	}
}

/* The fields that stand for the word. */
static const GPtrArray *ask(struct filling *filling, const struct field *place, GError **error)
{
	struct plan *answer = g_hash_table_lookup(filling->answers, place->task_word);

	if (answer)
		return ((struct site *)answer->sites->pdata[0])->fields;
	answer = filling->kernel->ops->task_value(filling->kernel, place->task_word, error);
	if (!answer) {
		g_prefix_error(error, "args: `%s`: ", place->task_word);
		return NULL;
	}

	const GPtrArray *values = ((struct site *)answer->sites->pdata[0])->fields;
	g_hash_table_insert(filling->answers, g_strdup(place->task_word), answer);
	note_unknown(filling->plan, place, values);
	return values;
}

/* A program's symbols cannot name an address in the kernel. */
static struct field *field_in_place(const struct plan *plan, const struct field *place,
				    const struct field *value)
{
	struct field *field = field_copy(value);

	g_free(field->name);
	field->name = name_after(place, value);
	field->is_hidden = place->is_hidden || value->depth;
	if (plan->kind == PLAN_PROGRAM && field->kind == FIELD_SYMBOL &&
	    field->style != STYLE_SYMSTR)
		field->kind = FIELD_HEX;
	return field;
}

static bool add_values(struct filling *filling, struct site *site, const struct field *place,
		       struct site_budget *budget, GError **error)
{
	const GPtrArray *values = ask(filling, place, error);

	for (unsigned i = 0; values && i < values->len; i++) {
		struct field *field = field_in_place(filling->plan, place, values->pdata[i]);

		field_add(site, field);
		if (budget && !filling->kernel->options->limits->take(budget, field))
			return refuse(error, E2BIG,
				      "args: one event has no room for `%s` and the other fields; "
				      "use a second probe",
				      place->task_word);
	}
	return values;
}

static bool fill_site(struct filling *filling, struct site *site, GError **error)
{
	const struct engine_limits *limits = filling->kernel->options->limits;
	const struct plan *plan = filling->plan;
	struct site_budget *budget = limits ? limits->open(plan->kind, plan->arch, site) : NULL;
	gsize count;
	g_autofree struct field **fields = (struct field **)g_ptr_array_steal(site->fields, &count);
	bool is_filled = true;

	for (gsize i = 0; i < count; i++) {
		owned(field) field = fields[i];

		if (!field->task_word)
			field_add(site, g_steal_pointer(&field));
		else
			is_filled = is_filled && add_values(filling, site, field, budget, error);
	}
	if (budget)
		limits->close(budget);
	return is_filled;
}

static bool has_task_word(const struct site *site)
{
	for (unsigned i = 0; i < site->fields->len; i++)
		if (((const struct field *)site->fields->pdata[i])->task_word)
			return true;
	return false;
}

bool plan_has_task_words(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (has_task_word(plan->sites->pdata[i]))
			return true;
	return false;
}

bool plan_fill_task_words(struct plan *plan, struct target *kernel, GError **error)
{
	g_autoptr(GHashTable) answers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)plan_unref);
	struct filling filling = {plan, kernel, answers};

	for (unsigned i = 0; i < plan->sites->len; i++)
		if (has_task_word(plan->sites->pdata[i]) &&
		    !fill_site(&filling, plan->sites->pdata[i], error))
			return false;
	return true;
}
