/*
 * A call may have begun at any site of its function, and its parameters lie where that one put
 * them. So at a call's end the filter is compiled once for each layout of the parameters that it
 * names. The same holds for a span, which may have started at any site of its start.
 */
#include "fs/engine/compile/filter/filter_code.h"

#include "fs/engine/compile/filter/logic.h"

/*
 * The verifier gives up on a program after a million instructions, and each takes it time. So a
 * plan's sites share the first amount. With the second, a program has room for too few to matter.
 */
#define WORK_FOR_PLAN 250000
#define LEAST_WORK 3000

#define MOST_LAYOUTS 8

/* Sites in a row of the plan's beginnings, up to this one, that have the same layout. */
struct begin_run {
	unsigned last_site;
	unsigned layout;
};

struct beginnings {
	const struct site_layout *layouts[MOST_LAYOUTS + 1]; /* NULL stands for all the others */
	unsigned layout_count;
	GArray *runs; /* struct begin_run */
};

static bool is_at_same_place(const struct site *one, const struct site *other)
{
	return one->file_offset == other->file_offset &&
	       one->symbol_offset == other->symbol_offset && one->on_return == other->on_return &&
	       g_strcmp0(one->symbol, other->symbol) == 0 &&
	       g_strcmp0(one->event, other->event) == 0;
}

static struct filter_budget budget_for(const struct site_layout *site)
{
	const GPtrArray *sites = site->event_layout->plan->sites;
	unsigned in_plan = 1, at_place = 1;

	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *other = sites->pdata[i];

		if (other == site->site || other->role == SITE_CALL_BEGIN ||
		    site_is_auxiliary(other->role))
			continue;
		in_plan++;
		at_place += is_at_same_place(other, site->site);
	}
	return (struct filter_budget){MOST_FILTER_INSTRUCTIONS / at_place,
				      MAX(WORK_FOR_PLAN / in_plan, LEAST_WORK)};
}

static bool have_same_enumerators(const GArray *one, const GArray *other)
{
	if (!one || !other || one->len != other->len)
		return one == other;
	for (unsigned i = 0; i < one->len; i++) {
		const struct enumerator *left = &g_array_index(one, struct enumerator, i);
		const struct enumerator *right = &g_array_index(other, struct enumerator, i);

		if (left->value != right->value || strcmp(left->name, right->name) != 0)
			return false;
	}
	return true;
}

static bool is_same_field(const struct field_layout *one, const struct field_layout *other);

static bool have_same_parts(const struct field_layout *one, const struct field_layout *other)
{
	if (one->field->shape != other->field->shape || one->part_count != other->part_count)
		return false;
	for (one = one->first_part, other = other->first_part; one && other;
	     one = one->next_part, other = other->next_part)
		if (one->field->when != other->field->when ||
		    !one->field->label != !other->field->label || !is_same_field(one, other))
			return false;
	return true;
}

static bool is_same_field(const struct field_layout *one, const struct field_layout *other)
{
	bool has_one = one && one->value.size, has_other = other && other->value.size;

	if (!has_one || !has_other)
		return has_one == has_other;
	return one->value.offset == other->value.offset && one->value.size == other->value.size &&
	       one->value.status_offset == other->value.status_offset &&
	       one->value.is_signed == other->value.is_signed && one->is_array == other->is_array &&
	       one->field->kind == other->field->kind && one->field->limit == other->field->limit &&
	       !one->field->length == !other->field->length &&
	       one->field->style == other->field->style &&
	       have_same_enumerators(one->field->enumerators, other->field->enumerators) &&
	       have_same_parts(one, other);
}

/* Adds the struct selector of each field that the filter looks for in a beginning. */
static void find_parameters(const struct filter *filter, const struct site_layout *end,
			    GArray *parameters)
{
	const struct selector *named[] = {&filter->field, &filter->operand.field};
	size_t count = filter->left ? 0 : filter->operand.kind == OPERAND_FIELD ? 2 : 1;

	if (filter->left)
		find_parameters(filter->left, end, parameters);
	if (filter->right)
		find_parameters(filter->right, end, parameters);
	for (size_t i = 0; i < count; i++)
		if (named[i]->builtin == BUILTIN_NONE && !side_field(end, named[i]))
			g_array_append_vals(parameters, named[i], 1);
}

static bool is_same_layout(const struct site_layout *one, const struct site_layout *other,
			   const GArray *parameters)
{
	for (unsigned i = 0; i < parameters->len; i++) {
		const struct selector *selector = &g_array_index(parameters, struct selector, i);

		if (!is_same_field(side_field(one, selector), side_field(other, selector)))
			return false;
	}
	return true;
}

/* The index of the site's layout, which is added if it is new. */
static unsigned layout_of(struct beginnings *beginnings, const struct site_layout *begin,
			  const GArray *parameters)
{
	unsigned index = 0;

	while (index < MOST_LAYOUTS && beginnings->layouts[index] &&
	       !is_same_layout(beginnings->layouts[index], begin, parameters))
		index++;
	if (index < MOST_LAYOUTS && !beginnings->layouts[index])
		beginnings->layouts[index] = begin;
	beginnings->layout_count = MAX(beginnings->layout_count, index + 1);
	return index;
}

static bool begins_call(const struct site *site, const struct site *end)
{
	return site->role == SITE_CALL_BEGIN && strcmp(site->function, end->function) == 0;
}

static void find_beginnings(struct beginnings *beginnings, const struct filter *filter,
			    const struct site_layout *end)
{
	const struct event_layout *start = end->event_layout->start;
	const struct event_layout *all = start ?: end->event_layout;
	g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(struct selector));
	GArray *runs = beginnings->runs;

	find_parameters(filter, end, parameters);
	for (unsigned i = 0; parameters->len && i < all->plan->sites->len; i++) {
		const struct site_layout *begin = &all->sites[i];

		if (start ? begin->site->role != SITE_HIT : !begins_call(begin->site, end->site))
			continue;

		struct begin_run run = {i, layout_of(beginnings, begin, parameters)};
		if (runs->len &&
		    g_array_index(runs, struct begin_run, runs->len - 1).layout == run.layout)
			g_array_set_size(runs, runs->len - 1);
		g_array_append_val(runs, run);
	}
}

static struct filter_coverage emit_for_each(struct code *code, const struct filter *filter,
					    struct event_sites sites,
					    const struct beginnings *beginnings,
					    struct filter_budget budget, struct label rejected)
{
	struct filter_coverage coverage = {.is_exact = true};
	struct label starts[MOST_LAYOUTS + 1], passed = code_label(code);
	unsigned count = beginnings->layout_count;
	unsigned dispatch = 1 + beginnings->runs->len + 2 * count;

	for (unsigned i = 0; i < count; i++)
		starts[i] = code_label(code);
	BEGIN_GET(code, R0, header.site);
	for (unsigned i = 0; i < beginnings->runs->len; i++) {
		struct begin_run run = g_array_index(beginnings->runs, struct begin_run, i);

		emit_branch_constant(code, BPF_JLE, R0, run.last_site, starts[run.layout]);
	}
	budget.instructions = (budget.instructions - dispatch) / MAX(count, 1);
	budget.work = (budget.work - dispatch) / MAX(count, 1);
	for (unsigned i = 0; i < count; i++) {
		emit_jump(code, passed);
		code_place(code, starts[i]);
		sites.begin = beginnings->layouts[i];

		struct filter_coverage part = emit_logic(code, filter, &sites, budget, rejected);
		coverage.can_reject |= part.can_reject;
		coverage.is_exact &= part.is_exact;
	}
	code_place(code, passed);
	return coverage;
}

enum filter_share emit_filter(struct code *code, const struct filter *filter,
			      const struct site_layout *site, int64_t clock_offset,
			      struct label rejected)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct begin_run));
	struct beginnings beginnings = {.runs = runs};
	struct event_sites sites = {.hit = site,
				    .clock_offset = clock_offset,
				    .has_wide_scratch = code->has_wide_scratch};
	struct filter_budget budget = budget_for(site);
	struct filter_coverage coverage;

	code_comment(code, "the filter");
	if (site_has_begin(site->event_layout->plan, site->site))
		find_beginnings(&beginnings, filter, site);
	if (beginnings.layout_count == 1)
		sites.begin = beginnings.layouts[0];
	if (beginnings.layout_count > 1 && 4 * runs->len < MIN(budget.instructions, budget.work))
		coverage = emit_for_each(code, filter, sites, &beginnings, budget, rejected);
	else
		coverage = emit_logic(code, filter, &sites, budget, rejected);

	if (coverage.is_exact)
		return FILTER_IN_KERNEL;
	return coverage.can_reject ? FILTER_PARTLY_IN_KERNEL : FILTER_IN_DAEMON;
}
