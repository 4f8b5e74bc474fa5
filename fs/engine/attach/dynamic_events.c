#include "fs/engine/attach/dynamic_events.h"

#include "fs/engine/attach/grouping.h"
#include "fs/system/work.h"

#include <inttypes.h>

/*
 * A kretprobe misses the returns of calls beyond this many at once. The kernel allocates them all
 * up front, so a plan's sites share a budget.
 */
#define MOST_ACTIVE 4096U
#define LEAST_ACTIVE 256U
#define ACTIVE_BUDGET 65536U

static const char *events_file(const struct plan *plan)
{
	return plan->kind == PLAN_KERNEL ? "kprobe_events" : "uprobe_events";
}

/* The error log gives the reason on one line and echoes the command on the next. */
static char *logged_reason(const struct tracefs *tracefs, const char *text, int code)
{
	g_autofree char *log = tracefs_read(tracefs, "error_log", NULL);
	g_autofree char *echo = g_strdup_printf("\n  Command: %.160s", text);
	char *end = log ? g_strrstr(log, echo) : NULL;
	const char *reason = end ? g_strrstr_len(log, end - log, "error: ") : NULL;

	if (!reason)
		return g_strdup(g_strerror(code));
	reason += strlen("error: ");
	return g_strndup(reason, end - reason);
}

static bool is_about_the_site(int code)
{
	return code == EINVAL || code == ENOENT || code == EILSEQ || code == ERANGE ||
	       code == E2BIG || code == EBUSY || code == EADDRNOTAVAIL || code == EOPNOTSUPP;
}

/* A graph's callees take nothing from the function itself. */
static unsigned most_active(const struct plan *plan, const struct site *site)
{
	unsigned sites = site->graph == GRAPH_ROOT ? 1 : plan->sites->len;

	while (plan_has_own_site(plan, sites))
		sites++;
	return CLAMP(ACTIVE_BUDGET / sites, LEAST_ACTIVE, MOST_ACTIVE);
}

static char *kprobe_command(const struct plan *plan, const struct kernel_event *event,
			    const struct site *site)
{
	g_autofree char *symbol = site_symbol(site);
	GString *text = g_string_new("p");

	if (event->kind == EVENT_RETURNS)
		g_string_printf(text, "r%u", most_active(plan, site));
	g_string_append_printf(text, ":%s %s+%" PRIu64, event->name, symbol, site->symbol_offset);
	return g_string_free(text, FALSE);
}

/* By descriptor: it is the file that was parsed, whatever its name is or holds. */
static char *uprobe_command(const struct plan *plan, const struct kernel_event *event,
			    const struct site *site)
{
	GString *text = g_string_new(event->kind == EVENT_RETURNS ? "r" : "p");

	g_string_append_printf(text, ":%s /proc/self/fd/%d:0x%" PRIx64, event->name, plan->file,
			       site->file_offset);
	if (site->semaphore_offset && !site->spare_offset)
		g_string_append_printf(text, "(0x%" PRIx64 ")", site->semaphore_offset);
	return g_string_free(text, FALSE);
}

/* Sets `refusal` if the kernel will not have this one probe. */
static bool define_probe(const struct dynamic_events *dynamic_events,
			 const struct kernel_event *event, struct kernel_probe *probe,
			 char **refusal, GError **error)
{
	const struct plan *plan = dynamic_events->plan;
	const struct tracefs *tracefs = dynamic_events->engine->tracefs;

	probe->command = plan->kind == PLAN_KERNEL ? kprobe_command(plan, event, probe->place)
						   : uprobe_command(plan, event, probe->place);
	if (strpbrk(probe->command, "\n#")) {
		*refusal = g_strdup("its name cannot be written to tracefs");
		return true;
	}
	batches_give_way(tracefs->batches);
	if (tracefs_write(tracefs, events_file(plan), probe->command))
		return true;

	int code = errno;
	if (code == EILSEQ && plan->sites->len == 1)
		return refuse(error, ERANGE,
			      "%s is not the start of an instruction; take an offset from a "
			      "disassembly",
			      probe->place->description);
	if (!is_about_the_site(code))
		return refuse_from_kernel(error, code, "write to %s", events_file(plan));
	*refusal = logged_reason(tracefs, probe->command, code);
	return true;
}

/* For the caller's terminal. */
struct site_count {
	unsigned done;
	unsigned total;
};

/* Of the events that the kernel has, if `only_named`. */
static struct site_count count_sites(const struct dynamic_events *dynamic_events, bool only_named)
{
	struct site_count count = {0};

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		count.total += event->name || !only_named ? event->defined->len : 0;
	}
	return count;
}

/* Leaves in `defined` only what the kernel has. */
static bool define_event(struct dynamic_events *dynamic_events, struct kernel_event *event,
			 struct site_count *count, GError **error)
{
	struct tracefs *tracefs = dynamic_events->engine->tracefs;

	event->name = tracefs_new_event(tracefs);
	for (unsigned i = 0; i < event->defined->len;) {
		struct kernel_probe *probe = event->defined->pdata[i];
		g_autofree char *refusal = NULL;

		work_report("defining sites: %u of %u", count->done++, count->total);
		if (!work_may_go_on(error) ||
		    !define_probe(dynamic_events, event, probe, &refusal, error)) {
			g_ptr_array_set_size(event->defined, (int)i);
			return false;
		}
		if (!refusal) {
			i++;
			continue;
		}
		for (unsigned j = 0; j < probe->sites->len; j++)
			dynamic_events->refusals[g_array_index(probe->sites, unsigned, j)] =
				g_strdup(refusal);
		g_ptr_array_remove_index(event->defined, i);
	}
	return true;
}

static bool define_events(struct dynamic_events *dynamic_events, GError **error)
{
	struct site_count count = count_sites(dynamic_events, false);

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		struct kernel_event *event = dynamic_events->events->pdata[i];
		const struct site *place = ((struct kernel_probe *)event->defined->pdata[0])->place;

		if (dynamic_events->plan->kind == PLAN_TRACEPOINT)
			event->name = g_strconcat(place->system, "/", place->event, NULL);
		else if (dynamic_events->plan->kind == PLAN_TIMER)
			event->name = g_strdup(place->description);
		else if (!define_event(dynamic_events, event, &count, error))
			return false;
	}
	return true;
}

/*
 * Half of a call is of no use. Its other probes may stay in the kernel, and their hits are ignored.
 */
static void drop_broken_calls(struct dynamic_events *dynamic_events, const bool *omitted)
{
	const GPtrArray *sites = dynamic_events->plan->sites;
	g_autoptr(GHashTable) broken = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (dynamic_events->refusals[i] && site->role != SITE_HIT)
			g_hash_table_add(broken, GUINT_TO_POINTER(site->copy));
	}
	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (!dynamic_events->refusals[i] && !(omitted && omitted[i]) &&
		    g_hash_table_contains(broken, GUINT_TO_POINTER(site->copy)))
			dynamic_events->refusals[i] =
				g_strdup("another site of this call was refused");
	}
}

static void list_probes(struct dynamic_events *dynamic_events, struct kernel_event *event)
{
	for (unsigned i = 0; i < event->defined->len; i++) {
		struct kernel_probe *probe = event->defined->pdata[i];

		for (unsigned j = probe->sites->len; j--;)
			if (dynamic_events->refusals[g_array_index(probe->sites, unsigned, j)])
				g_array_remove_index(probe->sites, j);
		if (probe->sites->len)
			g_ptr_array_add(event->probes, probe);
	}
	dynamic_events->installed += event->probes->len;
}

/* `place` is one probe's, as the kernel spells it, or "" for all. */
static void delete_probes(const struct dynamic_events *dynamic_events,
			  const struct kernel_event *event, const char *place)
{
	const struct tracefs *tracefs = dynamic_events->engine->tracefs;
	g_autofree char *text = g_strdup_printf("%s %s", event->name, place);

	batches_give_way(tracefs->batches);
	/* This fails if another tool has enabled the event; the last sweep tries again. */
	tracefs_delete_event(tracefs, events_file(dynamic_events->plan), text);
}

/* The kernel waits for all CPUs after each kprobe, so those go one by one. */
static void delete_event(const struct dynamic_events *dynamic_events,
			 const struct kernel_event *event)
{
	const struct plan *plan = dynamic_events->plan;

	if (plan->kind == PLAN_TRACEPOINT || plan->kind == PLAN_TIMER || !event->name ||
	    !event->defined->len)
		return;
	for (unsigned i = 1; plan->kind == PLAN_KERNEL && i < event->defined->len; i++) {
		const struct kernel_probe *probe = event->defined->pdata[i];
		g_autofree char *place = g_strdup(strchr(probe->command, ' ') + 1);

		if (g_str_has_suffix(place, "+0"))
			*strrchr(place, '+') = '\0';
		delete_probes(dynamic_events, event, place);
	}
	delete_probes(dynamic_events, event, "");
}

static void drop_idle_events(struct dynamic_events *dynamic_events)
{
	for (unsigned i = dynamic_events->events->len; i--;) {
		struct kernel_event *event = dynamic_events->events->pdata[i];

		list_probes(dynamic_events, event);
		if (event->probes->len)
			continue;
		delete_event(dynamic_events, event);
		g_ptr_array_remove_index(dynamic_events->events, i);
	}
}

static bool refuse_all(const struct dynamic_events *dynamic_events, GError **error)
{
	const GPtrArray *sites = dynamic_events->plan->sites;

	for (unsigned i = 0; i < sites->len; i++)
		if (dynamic_events->refusals[i])
			return refuse(error, EPERM,
				      "the kernel refuses a probe at %s: %s; try another point or "
				      "a caller (dmesg may say more)",
				      ((const struct site *)sites->pdata[i])->description,
				      dynamic_events->refusals[i]);
	return refuse(error, EPERM, "all of its sites were taken out; make the probe anew");
}

struct dynamic_events *dynamic_events_new(struct engine *engine, const struct plan *plan,
					  struct lease *lease, const bool *omitted,
					  const unsigned *lengths, GError **error)
{
	if (plan->kind == PLAN_PROGRAM && !engine->tracefs->has_uprobes) {
		refuse(error, EOPNOTSUPP,
		       "this kernel has no uprobes; it needs CONFIG_UPROBE_EVENTS");
		return NULL;
	}

	GPtrArray *events = group_sites(engine, plan, omitted, lengths, error);
	if (!events)
		return NULL;

	owned(dynamic_events) dynamic_events = g_new(struct dynamic_events, 1);
	*dynamic_events = (struct dynamic_events){
		.engine = engine,
		.plan = plan,
		.lease = lease,
		.events = events,
		.refusals = g_new0(char *, plan->sites->len),
	};
	if (!define_events(dynamic_events, error))
		return NULL;
	drop_broken_calls(dynamic_events, omitted);
	drop_idle_events(dynamic_events);
	if (!dynamic_events->installed) {
		refuse_all(dynamic_events, error);
		return NULL;
	}
	for (unsigned i = 0; plan->kind != PLAN_TIMER && i < dynamic_events->events->len; i++) {
		struct kernel_event *event = dynamic_events->events->pdata[i];

		event->index = i;
		event->id = tracefs_event_id(engine->tracefs, event->name, error);
		if (!event->id)
			return NULL;
	}
	return g_steal_pointer(&dynamic_events);
}

void dynamic_events_free(struct dynamic_events *dynamic_events)
{
	/*
	 * Deleting takes a descriptor, of which there may be none to spare until these are closed.
	 */
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		struct kernel_event *event = dynamic_events->events->pdata[i];

		owned_close(&event->program);
		event->program = -1;
	}

	struct site_count count = count_sites(dynamic_events, true);
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		work_report("removing sites: %u of %u", count.done, count.total);
		delete_event(dynamic_events, event);
		count.done += event->name ? event->defined->len : 0;
	}
	g_ptr_array_unref(dynamic_events->events);
	for (unsigned i = 0; i < dynamic_events->plan->sites->len; i++)
		g_free(dynamic_events->refusals[i]);
	g_free(dynamic_events->refusals);
	g_free(dynamic_events);
}
