#include "fs/engine/attach/grouping.h"

#include "fs/engine/attach/uretprobe_address.h"
#include "fs/engine/common/kernel_symbols.h"

#include <inttypes.h>

/* The kernel takes some 10 ms to switch a kprobe, and far less for a uprobe. */
#define MOST_KPROBES_IN_EVENT 32
#define MOST_UPROBES_IN_EVENT 256

#define DISPATCH_LENGTH 8 /* for each probe */

/*
 * The kernel moves a kprobe past an endbr64, and on ppc64le to the ftrace site in the first 16
 * bytes. Its program then sees that address, or on x86 the next. bpf_get_func_ip may step back.
 */
#define KPROBE_BYTES_BEFORE 4
#define KPROBE_BYTES_AFTER 19

/* To learn addresses that the kernel does not tell costs as much as so many events. */
#define PROBES_WORTH_A_LOOK_UP 3

struct pending_probe {
	struct kernel_probe *probe;
	enum kernel_event_kind kind;
	unsigned length;
};

struct group {
	struct kernel_event *event;
	unsigned length;
};

/* Equal for the sites that one probe can serve. */
static char *place_key(const struct plan *plan, const struct site *site)
{
	if (plan->kind == PLAN_TIMER)
		return g_strdup(site->description);
	if (plan->kind == PLAN_TRACEPOINT)
		return g_strconcat(site->system, "/", site->event, NULL);
	if (plan->kind == PLAN_PROGRAM)
		return g_strdup_printf("%d %" PRIx64 " %" PRIx64, site->on_return,
				       site->file_offset, site->semaphore_offset);

	g_autofree char *symbol = site_symbol(site);
	return g_strdup_printf("%d %s+%" PRIx64, site->on_return, symbol, site->symbol_offset);
}

static enum kernel_event_kind kind_of(const struct plan *plan, const struct site *site)
{
	if (site->on_return)
		return EVENT_RETURNS;
	if (plan->kind == PLAN_KERNEL && site->role == SITE_CALL_END)
		return EVENT_CALL_ENDS;
	if (plan->kind == PLAN_KERNEL && site_is_auxiliary(site->role))
		return EVENT_AUXILIARY;
	return EVENT_HITS;
}

static void member_clear(struct pending_probe *member)
{
	g_clear_pointer(&member->probe, kernel_probe_free);
}

/* One for each place, or more where the sites there are too long for one program. */
static GArray *make_members(const struct plan *plan, const bool *omitted, const unsigned *lengths)
{
	GArray *members = g_array_new(FALSE, FALSE, sizeof(struct pending_probe));
	g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_array_set_clear_func(members, (GDestroyNotify)member_clear);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if (omitted && omitted[i])
			continue;

		char *key = place_key(plan, site);
		unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(latest, key));
		if (!number ||
		    g_array_index(members, struct pending_probe, number - 1).length + lengths[i] >
			    ROOM_FOR_PROBES) {
			struct pending_probe fresh = {kernel_probe_new(site), kind_of(plan, site),
						      DISPATCH_LENGTH};

			number = g_array_append_val(members, fresh)->len;
		}
		g_hash_table_insert(latest, key, GUINT_TO_POINTER(number));

		struct pending_probe *member =
			&g_array_index(members, struct pending_probe, number - 1);
		g_array_append_val(member->probe->sites, i);
		member->length += lengths[i];
	}
	return members;
}

static void set_kernel_range(struct kernel_probe *probe, uint64_t symbol_address)
{
	if (!symbol_address)
		return;
	probe->first = symbol_address + probe->place->symbol_offset - KPROBE_BYTES_BEFORE;
	probe->last = symbol_address + probe->place->symbol_offset + KPROBE_BYTES_AFTER;
}

static void look_up_ranges(struct engine *engine, const GPtrArray *probes)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree uint64_t *addresses = g_new0(uint64_t, probes->len);

	for (unsigned i = 0; i < probes->len; i++)
		g_ptr_array_add(names,
				site_symbol(((struct kernel_probe *)probes->pdata[i])->place));
	if (kernel_symbols_find(engine, names, addresses, NULL))
		for (unsigned i = 0; i < probes->len; i++)
			set_kernel_range(probes->pdata[i], addresses[i]);
}

static void set_kprobe_ranges(struct engine *engine, const GArray *members)
{
	g_autoptr(GPtrArray) hidden = g_ptr_array_new();

	for (unsigned i = 0; i < members->len; i++) {
		struct kernel_probe *probe = g_array_index(members, struct pending_probe, i).probe;

		if (probe->place->on_return && !engine->features.has_function_address)
			continue;
		if (probe->place->symbol_address)
			set_kernel_range(probe, probe->place->symbol_address);
		else
			g_ptr_array_add(hidden, probe);
	}
	if (hidden->len > PROBES_WORTH_A_LOOK_UP)
		look_up_ranges(engine, hidden);
}

static bool set_uprobe_ranges(struct engine *engine, const struct plan *plan, const GArray *members,
			      GError **error)
{
	unsigned returns = 0;
	bool is_needed = false;

	for (unsigned i = 0; i < members->len; i++) {
		const struct kernel_probe *probe =
			g_array_index(members, struct pending_probe, i).probe;

		returns += probe->place->on_return;
		is_needed |= probe->place->on_return && probe_needs_address(plan, probe);
	}

	bool is_known = engine->features.has_uprobe_address;
	if (!is_known && (is_needed || returns > PROBES_WORTH_A_LOOK_UP))
		is_known = uretprobe_address_prepare(engine, is_needed ? error : NULL);
	for (unsigned i = 0; i < members->len; i++) {
		struct kernel_probe *probe = g_array_index(members, struct pending_probe, i).probe;

		if (is_known || !probe->place->on_return)
			probe->first = probe->last = probe->place->file_offset % getpagesize();
	}
	return is_known || !is_needed;
}

static bool has_room(const struct plan *plan, const struct group *group,
		     const struct pending_probe *member)
{
	const GPtrArray *probes = group->event->defined;
	unsigned most = plan->kind == PLAN_KERNEL ? MOST_KPROBES_IN_EVENT : MOST_UPROBES_IN_EVENT;

	if (probes->len == most || group->length + member->length > ROOM_FOR_PROBES)
		return false;
	/* Misses are counted by event, and those of a graph's callees do not count. */
	if (plan->kind == PLAN_KERNEL && probes->len &&
	    ((const struct kernel_probe *)probes->pdata[0])->place->graph !=
		    member->probe->place->graph)
		return false;
	for (unsigned i = 0; i < probes->len; i++) {
		const struct kernel_probe *other = probes->pdata[i];

		if (other->first <= member->probe->last && member->probe->first <= other->last)
			return false;
	}
	return true;
}

/*
 * Adds the events of one kind, each member to the first that has room. Of two probes at one place
 * the newer runs first, so the members are taken from the last, and each goes into a later event
 * than the one before it at that place.
 */
static void add_events(const struct plan *plan, GArray *members, enum kernel_event_kind kind,
		       GPtrArray *events)
{
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct group));
	g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = members->len; i--;) {
		struct pending_probe *member = &g_array_index(members, struct pending_probe, i);

		if (!member->probe || member->kind != kind)
			continue;

		char *key = place_key(plan, member->probe->place);
		unsigned at = GPOINTER_TO_UINT(g_hash_table_lookup(passed, key));
		while (at < groups->len &&
		       !has_room(plan, &g_array_index(groups, struct group, at), member))
			at++;
		if (at == groups->len) {
			struct group fresh = {kernel_event_new(kind), 0};

			g_array_append_val(groups, fresh);
			g_ptr_array_add(events, fresh.event);
		}
		g_hash_table_insert(passed, key, GUINT_TO_POINTER(at + 1));

		struct group *group = &g_array_index(groups, struct group, at);
		g_ptr_array_insert(group->event->defined, 0, g_steal_pointer(&member->probe));
		group->length += member->length;
	}
}

/*
 * A probe whose range is not narrowed gets an event to itself. With the returns first, a call's
 * beginning runs before them and sees the true return address.
 */
GPtrArray *group_sites(struct engine *engine, const struct plan *plan, const bool *omitted,
		       const unsigned *lengths, GError **error)
{
	g_autoptr(GPtrArray) events =
		g_ptr_array_new_with_free_func((GDestroyNotify)kernel_event_free);
	g_autoptr(GArray) members = make_members(plan, omitted, lengths);

	if (plan->kind == PLAN_KERNEL)
		set_kprobe_ranges(engine, members);
	if (plan->kind == PLAN_PROGRAM && !set_uprobe_ranges(engine, plan, members, error))
		return NULL;
	for (enum kernel_event_kind kind = EVENT_RETURNS; kind <= EVENT_HITS; kind++)
		add_events(plan, members, kind, events);
	return g_steal_pointer(&events);
}
