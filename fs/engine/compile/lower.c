/*
 * Lowers each site of a plan, formula by formula (fetch.c), into the fetches of one tracefs probe.
 *
 * This is done twice. While the resolver binds a site, it offers each field through
 * `tracefs_limits`, and makes one that is turned down a `?` with the reason. Only that verdict is
 * kept. When the plan is installed it is lowered again, in the same order, so all of it then fits,
 * and no text that a parser wrote reaches the kernel but checked names.
 */
#include "fs/engine/compile/lower.h"

#include "resolver/common/refusal.h"

#include <fcntl.h>
#include <inttypes.h>

/* Go and Rust strings have no NUL to stop the kernel, so a fixed number of words is fetched. */
#define COUNTED_STRING_WORDS 32

/* One site while it is lowered. */
struct site_budget {
	struct fetcher fetcher;
	struct arena *arena;
	struct lowered_site *lowered;
};

static void lowered_field_clear(struct lowered_field *field)
{
	g_free(field->number);
	g_free(field->length);
	g_clear_pointer(&field->guards, g_array_unref);
}

static void lowered_site_free(struct lowered_site *site)
{
	g_free(site->place);
	g_array_unref(site->fetches);
	g_free(site->caller.expression);
	g_array_unref(site->fields);
	g_free(site->condition);
	g_free(site->frame);
	g_free(site->thread);
	g_free(site->return_address);
	g_free(site);
}

static struct site_budget *budget_new(enum plan_kind kind, const struct arch *arch,
				      const struct site *site)
{
	struct site_budget *budget = g_new(struct site_budget, 1);
	struct lowered_site *lowered = g_new(struct lowered_site, 1);

	*lowered = (struct lowered_site){
		.site = site,
		.fetches = fetches_new(),
		.fields = g_array_new(FALSE, FALSE, sizeof(struct lowered_field)),
	};
	g_array_set_clear_func(lowered->fields, (GDestroyNotify)lowered_field_clear);
	*budget = (struct site_budget){
		.fetcher = {.kind = kind, .arch = arch, .site = site, .fetches = lowered->fetches},
		.arena = arena_new(),
		.lowered = lowered,
	};
	return budget;
}

static void budget_free(struct site_budget *budget)
{
	g_clear_pointer(&budget->lowered, lowered_site_free);
	arena_free(budget->arena);
	g_free(budget);
}

DEFINE_OWNED(site_budget, budget_free)

static const struct term *term_of(const struct site_budget *budget, const struct formula *formula)
{
	return term_of_formula(budget->arena, formula, budget->fetcher.site);
}

/* Does nothing for a NULL formula. */
static bool lower_formula(struct site_budget *budget, const struct formula *formula,
			  struct computation **computation)
{
	return !formula ||
	       (*computation = fetch_number(&budget->fetcher, term_of(budget, formula)));
}

/* The kernel can follow only a pointer that is one fetch, so no other has to be checked. */
static bool lower_guards(struct site_budget *budget, const GPtrArray *guards,
			 struct lowered_field *lowered)
{
	for (unsigned i = 0; guards && i < guards->len; i++) {
		g_autofree struct computation *pointer = NULL;

		if (!lower_formula(budget, guards->pdata[i], &pointer))
			return false;

		int fetch = computation_as_fetch(pointer);
		if (fetch < 0)
			continue;
		lowered->guards = lowered->guards ?: g_array_new(FALSE, FALSE, sizeof(unsigned));
		g_array_append_val(lowered->guards, fetch);
	}
	return true;
}

static struct fetch form_of(const struct field *field, enum plan_kind kind)
{
	if (field->kind != FIELD_STRING)
		return (struct fetch){.kind = field->is_signed ? FETCH_SIGNED : FETCH_UNSIGNED,
				      .size = field->size,
				      .count = field->count};
	if (field->length)
		return (struct fetch){
			.kind = FETCH_UNSIGNED, .size = 8, .count = COUNTED_STRING_WORDS};
	return (struct fetch){.kind = field->in_user_memory && kind == PLAN_KERNEL
					      ? FETCH_USER_STRING
					      : FETCH_STRING};
}

/* Through a 32-bit pointer that leads astray the kernel reads 0, so a number needs the check. */
static bool lower_number(struct site_budget *budget, const struct field *field,
			 struct lowered_field *lowered)
{
	struct fetcher *fetcher = &budget->fetcher;
	const struct term *number = term_of(budget, field->number);
	const struct term *check = fetch_narrow_check(fetcher->arch, number);

	fetcher->follows_narrow = check;
	lowered->number = fetch_number(
		fetcher, check ? term_operate(OPERATION_PROVIDED, number, check) : number);
	return lowered->number;
}

/* The kernel flags a string that faults, but not an array, so only a string may take that risk. */
static bool lower_bytes(struct site_budget *budget, const struct field *field,
			struct lowered_field *lowered)
{
	struct fetcher *fetcher = &budget->fetcher;
	const struct term *address = term_of(budget, field->address);
	struct fetch form = form_of(field, fetcher->kind);

	fetcher->follows_narrow = form.kind == FETCH_STRING &&
				  fetch_narrow_check(fetcher->arch, term_load(address, 1, false));

	int fetch = fetch_memory(fetcher, address, field->in_user_memory && form.count, form);
	lowered->fetch = fetch;
	return fetch >= 0 && lower_formula(budget, field->length, &lowered->length);
}

static bool lower_value(struct site_budget *budget, const struct field *field,
			struct lowered_field *lowered)
{
	if (field->kind == FIELD_UNKNOWN)
		return true;
	return (field->number ? lower_number : lower_bytes)(budget, field, lowered) &&
	       lower_guards(budget, field->guards, lowered);
}

static enum fit take_field(struct site_budget *budget, const struct field *field, const char **why)
{
	struct fetcher *fetcher = &budget->fetcher;
	unsigned before = fetcher->fetches->len;
	struct lowered_field lowered = {0};
	bool is_taken = lower_value(budget, field, &lowered);

	*why = fetcher->follows_narrow ? "the kernel cannot follow a 32-bit pointer that is in "
					 "memory, unless the 4 bytes after it are zero"
				       : NULL;
	fetcher->follows_narrow = false;
	if (is_taken) {
		g_array_append_val(budget->lowered->fields, lowered);
		return FIT_TAKEN;
	}
	lowered_field_clear(&lowered);
	g_array_set_size(fetcher->fetches, before);
	*why = fetcher->why;
	return fetcher->is_full ? FIT_NO_ROOM : FIT_UNREADABLE;
}

/* What a call needs comes first, so that it is the fields that run out of room. */
static bool lower_values(struct site_budget *budget)
{
	struct lowered_site *lowered = budget->lowered;
	const struct site *site = lowered->site;
	const char *why;

	if (!lower_formula(budget, site->thread, &lowered->thread) ||
	    !lower_formula(budget, site->frame, &lowered->frame) ||
	    !lower_formula(budget, site->return_address, &lowered->return_address))
		return false;
	for (unsigned i = 0; i < site->fields->len; i++)
		if (take_field(budget, site->fields->pdata[i], &why) != FIT_TAKEN)
			return false;
	return true;
}

/* If what the site has so far does not fit, lower_plan will say so. */
static struct site_budget *open_budget(enum plan_kind kind, const struct arch *arch,
				       const struct site *site)
{
	struct site_budget *budget = budget_new(kind, arch, site);

	lower_values(budget);
	return budget;
}

const struct engine_limits tracefs_limits = {open_budget, take_field, budget_free};

/* It is no fetch of the site's, since only a stack needs it. */
static void lower_caller(struct site_budget *budget)
{
	g_autoptr(GArray) fetches = fetches_new();
	struct fetcher fetcher = budget->fetcher;

	fetcher.fetches = fetches;

	g_autofree struct computation *caller =
		fetch_number(&fetcher, term_of(budget, fetcher.site->caller));
	if (!caller || computation_as_fetch(caller) < 0)
		return;
	budget->lowered->caller = g_array_index(fetches, struct fetch, 0);
	g_array_index(fetches, struct fetch, 0).expression = NULL;
}

static char *place_of(enum plan_kind kind, const struct site *site)
{
	if (kind == PLAN_PROGRAM)
		return NULL;
	if (kind == PLAN_TRACEPOINT)
		return g_strconcat(site->system, "/", site->event, NULL);
	return g_strdup_printf("%s%s%s+%" PRIu64, site->module ?: "", site->module ? ":" : "",
			       site->symbol, site->symbol_offset);
}

/* `site` has the first few of them, or none. */
static void copy_fetches(struct lowered_site *site, const struct lowered_site *from)
{
	for (unsigned i = site->fetches->len; i < from->fetches->len; i++) {
		struct fetch fetch = *lowered_fetch(from, i);

		fetch.expression = g_strdup(fetch.expression);
		g_array_append_val(site->fetches, fetch);
	}
}

/* It begins with the fetches of `neighbour`, which may be NULL. */
static struct lowered_site *lower_site(const struct plan *plan, const struct site *site,
				       const struct lowered_site *neighbour, GError **error)
{
	owned(site_budget) budget = budget_new(plan->kind, plan->arch, site);

	if (neighbour)
		copy_fetches(budget->lowered, neighbour);

	bool fits = lower_values(budget);
	budget->fetcher.uses_reserve = true;
	if (!fits || !lower_formula(budget, site->condition, &budget->lowered->condition)) {
		refuse(error, budget->fetcher.is_full ? E2BIG : EOPNOTSUPP,
		       "a value at %s cannot be recorded: %s; ask for fewer or other fields in "
		       "args",
		       site->description, budget->fetcher.why);
		return NULL;
	}
	if (site->caller)
		lower_caller(budget);
	budget->lowered->place = place_of(plan->kind, site);
	return g_steal_pointer(&budget->lowered);
}

static bool may_share(const struct plan *plan, const struct site *site)
{
	return plan->kind == PLAN_PROGRAM &&
	       (site->is_exit || site->role == SITE_TAIL || site->role == SITE_CALL_BEGIN);
}

/*
 * Many functions can end in one callee. The sites at an address then all get the same fetches, if
 * there is room, so that one breakpoint and one record can serve them.
 */
struct lowered_plan *lower_plan(struct plan *plan, GError **error)
{
	owned(lowered_plan) lowered = g_atomic_rc_box_new(struct lowered_plan);
	g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GPtrArray) sharing = g_ptr_array_new();

	lowered->plan = plan_ref(plan);
	lowered->sites = g_ptr_array_new_with_free_func((GDestroyNotify)lowered_site_free);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct site *site = plan->sites->pdata[i];
		struct lowered_site *next =
			may_share(plan, site)
				? lower_site(plan, site,
					     g_hash_table_lookup(latest, &site->file_offset), NULL)
				: NULL;

		if (next) {
			g_hash_table_insert(latest, &site->file_offset, next);
			g_ptr_array_add(sharing, next);
		} else if (!(next = lower_site(plan, site, NULL, error))) {
			return NULL;
		}
		g_ptr_array_add(lowered->sites, next);
	}
	for (unsigned i = 0; i < sharing->len; i++) {
		struct lowered_site *site = sharing->pdata[i];

		copy_fetches(site, g_hash_table_lookup(latest, &site->site->file_offset));
	}
	return g_steal_pointer(&lowered);
}

struct lowered_plan *lowered_plan_part(const struct lowered_plan *whole, const unsigned *sites,
				       unsigned count)
{
	struct lowered_plan *part = g_atomic_rc_box_new(struct lowered_plan);

	part->sites = g_ptr_array_new();
	part->plan = plan_new(whole->plan->kind);
	part->plan->arch = whole->plan->arch;
	part->plan->file = fcntl(whole->plan->file, F_DUPFD_CLOEXEC, 0);
	g_ptr_array_set_free_func(part->plan->sites, NULL);
	for (unsigned i = 0; i < count; i++) {
		g_ptr_array_add(part->sites, whole->sites->pdata[sites[i]]);
		g_ptr_array_add(part->plan->sites, whole->plan->sites->pdata[sites[i]]);
	}
	return part;
}

struct lowered_plan *lowered_plan_ref(struct lowered_plan *lowered)
{
	return g_atomic_rc_box_acquire(lowered);
}

static void lowered_plan_clear(struct lowered_plan *lowered)
{
	g_ptr_array_unref(lowered->sites);
	plan_unref(lowered->plan);
}

void lowered_plan_unref(struct lowered_plan *lowered)
{
	g_atomic_rc_box_release_full(lowered, (GDestroyNotify)lowered_plan_clear);
}
