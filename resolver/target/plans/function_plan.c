/* From the positions of a point to a plan: one site for each, with its values bound. */
#include "resolver/target/plans/function_plan.h"

#include "resolver/site/calls/inlined_calls.h"
#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/pc_range.h"
#include "resolver/site/context/position_context.h"
#include "resolver/site/copies.h"
#include "resolver/site/folding/twins.h"
#include "resolver/site/point_positions.h"
#include "resolver/symbol/program.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"
#include "resolver/value/bind/out_values.h"

#include <fcntl.h>
#include <string.h>

#define CALLERS_NAMED 3

struct plan *plan_for_image(struct image *image, GError **error)
{
	if (image->unusable) {
		refuse(error, EOPNOTSUPP, "%s", image->unusable);
		return NULL;
	}

	struct plan *plan = plan_new(image->in_kernel ? PLAN_KERNEL : PLAN_PROGRAM);
	plan->arch = image->arch;
	if (image_program(image))
		plan->file = fcntl(image_program(image)->file, F_DUPFD_CLOEXEC, 0);
	plan->source = image_source(image);
	image_notes(image, plan->notes);
	return plan;
}

static bool locate(const struct position *position, struct site *site, GError **error)
{
	const struct copy *copy = position->copy;
	struct symbol enclosing = copy->symbol;

	if (position->address - enclosing.address >= MAX(enclosing.size, 1))
		enclosing_symbol(copy->image, position->address, copy->function, &enclosing);

	site->address = copy->image->in_kernel ? 0 : position->address;
	site->is_entry = position->address == enclosing.address && position->pc_kind != PC_OFFSET &&
			 enclosing.kind != SYMBOL_FRAGMENT;
	return copy->image->ops->locate(copy->image, &enclosing, position->address, site->is_entry,
					site) ||
	       refuse(error, ERANGE,
		      "%s lies outside the code of %s; check that the file is intact",
		      site->description, copy->image->name);
}

static void add_return_condition(struct site *site, const struct position *position)
{
	const struct arch *arch = position->copy->image->arch;
	const struct formula_step steps[] = {
		{FORMULA_REGISTER, arch_any_register(arch, arch->code->condition_register)},
		{FORMULA_CONSTANT, 32},
		{FORMULA_OPERATION, OPERATION_EXTEND},
		{FORMULA_CONSTANT, position->insn.condition_bit},
		{FORMULA_OPERATION, OPERATION_SHIFT_RIGHT},
		{FORMULA_CONSTANT, 1},
		{FORMULA_OPERATION, OPERATION_AND},
		{FORMULA_CONSTANT, position->insn.condition_value},
		{FORMULA_OPERATION, OPERATION_EQUAL},
	};

	site->condition = formula_both(site->condition, formula_new(steps, G_N_ELEMENTS(steps)));
}

/* Makes a twin's calls no events at the site. */
static void skip_twin_calls(struct site *site, const struct pc_context *context,
			    const struct folding *folding)
{
	struct formula *earlier = g_steal_pointer(&site->condition);

	for (size_t i = 0; i < folding->calls->len; i++) {
		uint64_t return_address = g_array_index(folding->calls, uint64_t, i);

		bind_skip_callers(site, context, return_address, return_address + 1);
	}
	site->condition = formula_both(earlier, folding->is_second ? formula_not(site->condition)
								   : site->condition);
}

/* A return address follows its call. An inlined copy can be entered before its own code begins. */
static int64_t frame_shift(const struct position *position)
{
	const struct copy *copy = position->copy;
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	Dwarf_Die die;

	if (position->pc_kind == PC_RETURNED)
		return -1;
	if (copy->is_inlined && !copy->image->in_kernel && copy_die(copy, &die))
		die_ranges(copy->image->debug, &die, ranges);
	for (unsigned i = 0; i < ranges->len && !ranges_contain(ranges, position->address); i++) {
		struct pc_range range = g_array_index(ranges, struct pc_range, i);

		if (range.start < range.end &&
		    range.start - copy->symbol.address < copy->symbol.size)
			return (int64_t)(range.start - position->address);
	}
	return 0;
}

static char *describe(const struct position *position)
{
	g_autofree char *where = copy_describe(position->copy, position->address);
	const char *purpose =
		site_guards_loop(position->role)   ? ", to tell a loop's next pass from a call"
		: position->role == SITE_TAIL	   ? ", to know its returns after a tail call"
		: position->is_in_callee	   ? ", after a tail call"
		: !position->is_in_caller	   ? ""
		: position->pc_kind == PC_RETURNED ? ", where the call returns to"
						   : ", where it is called";

	return g_strconcat(where, purpose, NULL);
}

/* `entry` is where the call begins, if some word needs that at its end. */
static bool bind_position(struct site *site, const struct pc_context *context,
			  const struct position *entry, struct args *args, GError **error)
{
	struct pc_context other = *context;
	Dwarf_Die die;

	if (site->role == SITE_CALL_END && entry) {
		position_context(entry, &other, &die);
		return bind_call_end(site, context, &other, args, error);
	}
	other.pc_kind = PC_RETURNING;
	return bind_site(site, context, args, error) &&
	       (site->role != SITE_CALL_WHOLE || bind_call_end(site, &other, context, args, error));
}

static bool add_site(struct plan *plan, const struct position *position, unsigned copy_number,
		     const struct position *entry, struct args *args, GError **error)
{
	const struct image *image = position->copy->image;
	owned(site) site = site_new();
	struct pc_context context;
	Dwarf_Die die;

	site->role = position->role;
	site->on_return = position->pc_kind == PC_RETURNED && !position->is_in_caller;
	site->frame_shift = frame_shift(position);
	site->is_exit = position->pc_kind == PC_RETURNING;
	site->is_in_caller = position->is_in_caller;
	site->function = g_strdup(position->copy->function);
	site->description = describe(position);
	site->copy = copy_number;
	site->is_in_callee = position->is_in_callee;
	position_context(position, &context, &die);
	if (!locate(position, site, error) ||
	    (!site_guards_loop(site->role) && !bind_position(site, &context, entry, args, error)))
		return false;
	if (position->deltas.return_address)
		g_clear_pointer(&site->caller, formula_free);
	if (position->insn.transfer == TRANSFER_RETURN_IF)
		add_return_condition(site, position);
	if (position->skipped_caller.end)
		bind_skip_callers(site, &context, position->skipped_caller.start,
				  position->skipped_caller.end);
	if (position->filters_callers)
		skip_twin_calls(site, &context, position->copy->folding);

	g_ptr_array_add(plan->sites, g_steal_pointer(&site));
	if (image->is_module &&
	    !g_ptr_array_find_with_equal_func(plan->modules, image->name, g_str_equal, NULL))
		g_ptr_array_add(plan->modules, g_strdup(image->name));
	return true;
}

/* Inlined instances can share an address, and functions can share a .part. */
static bool is_new(GHashTable *seen, const struct position *position)
{
	return g_hash_table_add(seen,
				g_strdup_printf("%s %" G_GINT64_MODIFIER "x %d %s",
						position->copy->image->name, position->address,
						position->role, position->copy->function));
}

/* A copy's own return comes first, so another of its name that jumps there needs no site. */
static int rank(const struct position *position)
{
	return site_is_auxiliary(position->role) ? 2 : position->is_in_callee;
}

static int compare_ranks(const void *first, const void *second)
{
	return rank(first) - rank(second);
}

/* By its copy, a position at which each call begins. */
static GHashTable *find_entries(GArray *positions)
{
	GHashTable *entries = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < positions->len; i++) {
		struct position *position = &g_array_index(positions, struct position, i);

		if (position->role == SITE_CALL_BEGIN)
			g_hash_table_insert(entries, (void *)position->copy, position);
	}
	return entries;
}

/* `positions` has that of each site. */
static void save_at_entries(struct plan *plan, const GPtrArray *positions, struct args *args)
{
	plan->saved_count = args->saved->len;
	for (size_t i = 0; plan->saved_count && i < positions->len; i++) {
		const struct position *position = positions->pdata[i];
		struct pc_context context;
		Dwarf_Die die;

		if (position->role != SITE_CALL_BEGIN)
			continue;
		position_context(position, &context, &die);
		bind_saved(plan->sites->pdata[i], &context, args);
	}
}

static bool add_sites(struct plan *plan, GArray *positions, GArray *copies, struct args *args,
		      GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	g_array_sort(positions, compare_ranks);

	g_autoptr(GHashTable) entries = args->has_out ? find_entries(positions) : NULL;
	for (size_t i = 0; i < positions->len; i++) {
		struct position *position = &g_array_index(positions, struct position, i);

		progress_set(position->copy->image->options->progress, STAGE_BINDING, i,
			     positions->len);
		if (!is_new(seen, position))
			continue;
		if (!add_site(plan, position, position->copy - copies_get(copies, 0),
			      entries ? g_hash_table_lookup(entries, position->copy) : NULL, args,
			      error))
			return false;
		g_ptr_array_add(added, position);
	}
	save_at_entries(plan, added, args);
	return true;
}

/* Only the entries tell whether `out.NAME` is a member of a variable that is called `out`. */
static bool settle_out_members(struct args **args, const struct wanted_fields *wanted,
			       const GArray *positions, GError **error)
{
	g_autoptr(GHashTable) members =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; (*args)->has_out && i < positions->len; i++) {
		const struct position *position = &g_array_index(positions, struct position, i);
		struct pc_context context;
		Dwarf_Die die;

		if (position->role != SITE_CALL_BEGIN && position->role != SITE_CALL_WHOLE)
			continue;
		position_context(position, &context, &die);
		find_out_members(&context, *args, members);
	}
	if (!g_hash_table_size(members))
		return true;
	args_free(*args);
	*args = args_parse_of_call(wanted, members, error);
	return *args;
}

static void warn_of_inlined(struct plan *plan, GArray *copies, const struct point *point)
{
	g_autofree char *callers = point->kind == POINT_CALL || point->kind == POINT_RETURN
					   ? inlining_callers_text(copies, CALLERS_NAMED)
					   : NULL;

	if (callers)
		plan->warning =
			g_strdup_printf("it will not see the calls that were inlined in %s; "
					"entry sees those too, or probe a caller",
					callers);
}

struct plan *function_plan(GPtrArray *images, const char *name, const struct point *point,
			   const struct wanted_fields *wanted, GError **error)
{
	g_autoptr(GArray) copies = copies_select(images, name, error);
	owned(plan) plan = copies ? plan_for_image(copies_get(copies, 0)->image, error) : NULL;
	owned(args) args = !plan		       ? NULL
			   : point->kind == POINT_CALL ? args_parse_of_call(wanted, NULL, error)
						       : args_parse(wanted, error);
	owned(position_set) set = args ? point_positions(copies, name, point, error) : NULL;

	if (!set)
		return NULL;
	g_clear_pointer(&set->cache.outer, outer_function_free);
	if (!settle_out_members(&args, wanted, set->positions, error) ||
	    !add_sites(plan, set->positions, copies, args, error))
		return NULL;
	for (size_t i = 0; i < set->notes->len; i++)
		g_ptr_array_add(plan->notes, g_strdup(set->notes->pdata[i]));
	warn_of_inlined(plan, copies, point);
	return bind_finish(plan, args, error) ? g_steal_pointer(&plan) : NULL;
}
