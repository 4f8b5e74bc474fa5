/* Each callee is planned by itself, with its default fields, so one that fails spoils no other. */
#include "resolver/target/plans/graph_plan.h"

#include "resolver/site/calls/callees.h"
#include "resolver/site/calls/followed.h"
#include "resolver/site/copies.h"
#include "resolver/target/plans/function_plan.h"

#include <string.h>

#define MOST_CALLEE_NOTES 200

static const struct point call_point = {.kind = POINT_CALL};

struct graph_assembly {
	struct plan *plan;
	struct followed *followed;
	GPtrArray *notes; /* char: what the callees' sites do not see */
	unsigned copies;  /* the numbers below this are taken */
	unsigned callees;
	bool is_full;
};

static bool is_plain_result(const struct field *field)
{
	return strcmp(field->name, "ret") == 0 && field->number && field->style == STYLE_PLAIN &&
	       (field->kind == FIELD_SIGNED ||
		(field->kind == FIELD_HEX && field->size == sizeof(uint64_t)));
}

/* An event has a `depth` of its own. In the kernel, an error is most often what is looked for. */
static void adapt_fields(const struct site *site, bool names_errors)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		struct field *field = site->fields->pdata[i];

		if (!field->is_hidden && strcmp(field->name, "depth") == 0) {
			g_free(field->name);
			field->name = g_strdup("depth_");
		}
		if (names_errors && is_plain_result(field))
			field->style = STYLE_ERRNO;
	}
}

static void measure_code(struct site *site, struct image *image)
{
	uint64_t start = site_code_start(site);
	const struct symbol *symbol =
		site->role == SITE_CALL_BEGIN && !site->is_in_caller && !image->hides_addresses
			? symbols_at(image->symbols, start)
			: NULL;
	uint64_t end = symbol ? call_scan_extent(image, symbol).end : 0;

	site->code_size = end > start ? end - start : 0;
}

static struct image *image_of(const struct site *site, GArray *copies)
{
	return copies_get(copies, MIN(site->copy, copies->len - 1))->image;
}

/* A part is named as one, since it can be called by the rest of its function in the same frame. */
static char *callee_name(const struct symbol *symbol)
{
	return g_strconcat(symbol->name, symbol->kind == SYMBOL_PART ? ".part" : "", NULL);
}

static void add_distinct(GPtrArray *texts, const char *text)
{
	if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
		g_ptr_array_add(texts, g_strdup(text));
}

static void take_notes(struct graph_assembly *assembly, const struct plan *own, const char *name)
{
	for (unsigned i = 0; i < own->notes->len && assembly->notes->len < MOST_CALLEE_NOTES; i++) {
		const char *note = own->notes->pdata[i];

		if (!g_ptr_array_find_with_equal_func(assembly->plan->notes, note, g_str_equal,
						      NULL))
			g_ptr_array_add(assembly->notes, g_strdup_printf("in %s: %s", name, note));
	}
}

static void take_sites(struct graph_assembly *assembly, struct plan *own,
		       const struct followed_function *callee)
{
	struct plan *plan = assembly->plan;
	unsigned first_copy = assembly->copies;

	for (unsigned i = 0; i < own->sites->len; i++) {
		struct site *site = own->sites->pdata[i];

		site->graph = GRAPH_CALLEE;
		site->copy += first_copy;
		assembly->copies = MAX(assembly->copies, site->copy + 1);
		g_free(site->function);
		site->function = callee_name(callee->symbol);
		if (site->role == SITE_CALL_BEGIN)
			g_ptr_array_set_size(site->saved, (int)plan->saved_count);
		adapt_fields(site, plan->kind == PLAN_KERNEL);
		measure_code(site, callee->image);
	}
	while (own->sites->len)
		g_ptr_array_add(plan->sites, g_ptr_array_steal_index(own->sites, 0));
	for (unsigned i = 0; i < own->modules->len; i++)
		add_distinct(plan->modules, own->modules->pdata[i]);
	assembly->callees++;
}

static bool refuse_too_many(unsigned limit, GError **error)
{
	return refuse(
		error, ENOSPC,
		"follow: its functions need more than the limit of %u sites; narrow the globs, "
		"or mount with a larger -o max_sites=",
		limit);
}

/* The `args` with which a kernel function's error shows, if its default fields would hide that. */
static const char *args_for_errors(const struct plan *plan)
{
	const struct field *result = plan_find_field(plan, "ret");

	if (!result || plan->kind != PLAN_KERNEL)
		return NULL;
	if (result->kind == FIELD_UNKNOWN)
		return "$params retval=$retval:errno";
	return result->kind == FIELD_STRING || plan_find_field(plan, "arg1") ? "$params ret:errno"
									     : NULL;
}

static struct plan *plan_callee(const struct followed_function *callee, GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new();
	g_autofree char *name = g_strdup_printf("%s@0x%" G_GINT64_MODIFIER "x",
						callee->symbol->name, callee->symbol->address);
	struct wanted_fields wanted = {0};

	g_ptr_array_add(images, callee->image);
	g_atomic_int_inc(&callee->image->options->progress->steps);

	owned(plan) plan = function_plan(images, name, &call_point, &wanted, error);
	wanted.args = plan ? args_for_errors(plan) : NULL;
	return (wanted.args ? function_plan(images, name, &call_point, &wanted, NULL) : NULL)
		       ?: g_steal_pointer(&plan);
}

static bool add_callee(struct graph_assembly *assembly, const struct followed_function *callee,
		       GError **error)
{
	const struct symbol *symbol = callee->symbol;
	unsigned limit = callee->image->options->max_sites;
	g_autoptr(GError) problem = NULL;
	owned(plan) own = assembly->is_full ? NULL : plan_callee(callee, &problem);

	assembly->is_full |= own && assembly->plan->sites->len + own->sites->len > limit;
	if (assembly->is_full && callee->is_asked_for)
		return refuse_too_many(limit, error);
	if (assembly->is_full) {
		followed_leave_out(assembly->followed, "max_sites leaves no room for them",
				   symbol->name);
	} else if (own) {
		take_notes(assembly, own, symbol->name);
		take_sites(assembly, own, callee);
	} else if (assembly->notes->len < MOST_CALLEE_NOTES) {
		g_ptr_array_add(assembly->notes,
				g_strdup_printf("left out %s: %.*s", symbol->name,
						(int)strcspn(problem->message, ";"),
						problem->message));
	} else {
		followed_leave_out(assembly->followed, "call is refused on them", symbol->name);
	}
	return true;
}

static bool add_callees(struct graph_assembly *assembly, unsigned limit, GError **error)
{
	const GArray *functions = assembly->followed->functions;

	/* Nearly all take two sites or more, and planning thousands would take long. */
	if (functions->len > limit &&
	    g_array_index(functions, struct followed_function, limit).is_asked_for)
		return refuse_too_many(limit, error);
	for (unsigned i = 0; i < functions->len; i++)
		if (!add_callee(assembly, &g_array_index(functions, struct followed_function, i),
				error))
			return false;
	return true;
}

struct plan *graph_plan(GPtrArray *images, const char *name, const struct wanted_fields *wanted,
			GError **error)
{
	owned(follow_words) follow = follow_parse(wanted->follow, error);
	owned(plan) plan = follow ? function_plan(images, name, &call_point, wanted, error) : NULL;
	g_autoptr(GArray) copies = plan ? copies_select(images, name, error) : NULL;
	owned(followed) followed = copies ? followed_find(images, copies, follow, error) : NULL;

	if (!followed)
		return NULL;

	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct graph_assembly assembly = {plan, followed, notes, copies->len, 0, false};
	bool has_own_type = strstr(plan->args, "ret:");

	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct site *site = plan->sites->pdata[i];

		site->graph = GRAPH_ROOT;
		adapt_fields(site, plan->kind == PLAN_KERNEL && !has_own_type);
		measure_code(site, image_of(site, copies));
	}
	if (!add_callees(&assembly, copies_get(copies, 0)->image->options->max_sites, error))
		return NULL;
	g_ptr_array_add(
		plan->notes,
		g_strdup_printf("follows %u %s, to a depth of %u; a call that was inlined is "
				"not seen",
				assembly.callees, assembly.callees == 1 ? "function" : "functions",
				follow->depth));
	followed_describe(followed, plan->notes);
	g_ptr_array_extend_and_steal(plan->notes, g_steal_pointer(&notes));
	return g_steal_pointer(&plan);
}
