#include "resolver/timer_target.h"

#include "resolver/common/name_list.h"
#include "resolver/site/timer_plan.h"
#include "resolver/target/info_text.h"
#include "resolver/target/target.h"
#include "resolver/value/args/args.h"

/* Odd rates keep out of step with work that is itself periodic. */
static const char *const usual_names[] = {"49hz", "99hz", "997hz", "100ms", "1s", "10s"};

static GPtrArray *list(struct target *target G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(usual_names); i++)
		g_ptr_array_add(names, (char *)usual_names[i]);
	return names_sorted(names);
}

static bool lookup(struct target *target G_GNUC_UNUSED, const char *name, GError **error)
{
	struct timer timer;

	return timer_parse(name, &timer, error);
}

static char *info(struct target *target G_GNUC_UNUSED, const char *name, GError **error)
{
	g_autoptr(GError) obstacle = NULL;
	struct timer timer;

	if (!timer_parse(name, &timer, error))
		return NULL;

	GString *info = g_string_new(NULL);
	info_text_row(info, "timer", "%s", name);
	info_text_row(info, "period", "%" G_GUINT64_FORMAT " ns", timer.period);
	info_text_row(info, "fires", "%s",
		      timer.is_interval ? "once a period on the whole machine, busy or idle"
					: "once a period on each busy CPU, in whatever runs there");
	if (timer_check(&timer, &obstacle))
		info_text_row(info, "entry", "yes; it is a timer's only point");
	else
		info_text_row(info, "entry", "no: %s", obstacle->message);
	return g_string_free(info, FALSE);
}

static char *lines(struct target *target, const char *name, GError **error)
{
	return lookup(target, name, error) ? g_strdup("") : NULL;
}

static bool has_field(const struct plan *plan, enum field_kind kind)
{
	const GPtrArray *fields = ((const struct site *)plan->sites->pdata[0])->fields;

	for (unsigned i = 0; i < fields->len; i++) {
		const struct field *field = fields->pdata[i];

		if (field->kind == kind && !field->task_word)
			return true;
	}
	return false;
}

/* The kernel can take a minute to index, so it is asked only if a field needs it. */
static struct plan *bind_fields(const struct resolver_options *options, const char *name,
				const struct wanted_fields *wanted, GError **error)
{
	owned(args) args = args_parse(wanted, error);
	owned(plan) plain = args ? timer_plan(options, NULL, name, wanted, NULL) : NULL;

	if (!args || (plain && !has_field(plain, FIELD_UNKNOWN)))
		return g_steal_pointer(&plain);

	owned(target) kernel = options->kernel_target(options, error);
	const struct point point = {.kind = POINT_TIMER};
	return kernel ? kernel->ops->plan(kernel, name, &point, wanted, error) : NULL;
}

static struct plan *plan(struct target *target, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	struct timer timer;

	if (!timer_parse(name, &timer, error) ||
	    !check_only_entry(target->options, name, "timer", point, 1, error))
		return NULL;

	owned(plan) plan = bind_fields(target->options, name, wanted, error);
	if (!plan || (has_field(plan, FIELD_SYMBOL) && !target_prepare_names(target, error)))
		return NULL;
	plan->timer = timer;
	return g_steal_pointer(&plan);
}

const struct target_ops timer_ops = {
	.list = list,
	.lookup = lookup,
	.info = info,
	.lines = lines,
	.plan = plan,
	.address_table = kernel_address_table,
};
