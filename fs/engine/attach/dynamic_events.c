#include "fs/engine/attach/dynamic_events.h"

#include "fs/engine/compile/command.h"
#include "fs/engine/compile/layout.h"

#define LONGEST_STRING 4097 /* with its NUL */

/* The kernel takes some 10 ms to switch a kprobe, and far less for a uprobe. */
#define MOST_KPROBES_IN_EVENT 32
#define MOST_UPROBES_IN_EVENT 256

#define COMMON_TYPE_OFFSET 0
#define COMMON_PID_OFFSET 4
#define COMMON_SIZE 8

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

static bool define_site(struct dynamic_events *dynamic_events, struct kernel_event *event,
			unsigned index, bool with_callers, GError **error)
{
	const struct plan *plan = dynamic_events->plan;
	const struct site *site = plan->sites->pdata[index];
	const struct tracefs *tracefs = dynamic_events->engine->tracefs;

	if (plan->kind == PLAN_TRACEPOINT)
		return true;

	char *text = dynamic_events->commands[index] =
		command_text(dynamic_events->lowered, event, index, with_callers);
	if (strpbrk(text, "\n#")) {
		dynamic_events->refusals[index] = g_strdup("its name cannot be written to tracefs");
	} else if (tracefs_write(tracefs, events_file(plan), text)) {
		event->exists = true;
	} else {
		int code = errno;

		if (code == EILSEQ && plan->sites->len == 1)
			return refuse(error, ERANGE,
				      "%s is not the start of an instruction; take an offset from "
				      "a disassembly",
				      site->description);
		if (!is_about_the_site(code))
			return refuse_from_kernel(error, code, "write to %s", events_file(plan));
		dynamic_events->refusals[index] = logged_reason(tracefs, text, code);
	}
	return true;
}

static void kernel_event_free(struct kernel_event *event)
{
	g_free(event->name);
	g_free(event->filter);
	g_array_unref(event->sites);
	g_free(event);
}

static bool define_event(struct dynamic_events *dynamic_events, const GArray *sites,
			 const char *filter, bool with_callers, GError **error)
{
	struct engine *engine = dynamic_events->engine;
	struct kernel_event *event = g_new0(struct kernel_event, 1);
	GArray *accepted = event->sites = g_array_new(FALSE, FALSE, sizeof(unsigned));

	g_ptr_array_add(dynamic_events->events, event);
	event->first_site = g_array_index(sites, unsigned, 0);
	event->site_count = sites->len;
	event->takes_whole_registers = command_takes_whole_registers(dynamic_events->plan, filter);
	event->filter = filter ? g_strdup_printf("(%s) && %s", filter, engine->not_own)
			       : g_strdup(engine->not_own);
	if (dynamic_events->plan->kind == PLAN_TRACEPOINT) {
		const struct lowered_site *site =
			dynamic_events->lowered->sites->pdata[event->first_site];

		event->name = g_strdup(site->place);
	} else {
		/* kprobe_profile leaves out the group, so the event's own name is unique too. */
		g_autofree char *name = tracefs_new_name(engine->tracefs);

		event->name = g_strconcat(engine->tracefs->group, "/", name, NULL);
	}

	for (unsigned i = 0; i < sites->len; i++) {
		unsigned index = g_array_index(sites, unsigned, i);

		batches_give_way(engine->tracefs->batches);
		if (!define_site(dynamic_events, event, index, with_callers, error))
			return false;
		if (!dynamic_events->refusals[index])
			g_array_append_val(accepted, index);
	}
	if (!accepted->len) {
		g_ptr_array_remove_index(dynamic_events->events, dynamic_events->events->len - 1);
		return true;
	}
	if (!layout_compile(engine->tracefs, dynamic_events->lowered, event,
			    dynamic_events->layouts, error))
		return false;
	g_hash_table_insert(dynamic_events->by_id, GUINT_TO_POINTER(event->id), event);
	return true;
}

/* The kernel runs the newer probe first, so a call's beginning then sees the true return address.
 */
static int returns_first(const void *first, const void *second, void *plan)
{
	struct site **sites = (struct site **)((const struct plan *)plan)->sites->pdata;

	return sites[g_array_index(*(GArray *const *)second, unsigned, 0)]->on_return -
	       sites[g_array_index(*(GArray *const *)first, unsigned, 0)]->on_return;
}

/* Returns arrays of site indices, one for each event. */
static GPtrArray *group_sites(const struct lowered_plan *lowered, char *const *filters,
			      bool with_callers)
{
	const struct plan *plan = lowered->plan;
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) by_signature =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned most = plan->kind == PLAN_KERNEL ? MOST_KPROBES_IN_EVENT : MOST_UPROBES_IN_EVENT;

	for (unsigned i = 0; i < plan->sites->len; i++) {
		g_autofree char *key =
			command_signature(plan, lowered->sites->pdata[i], filters[i], with_callers);
		GArray *group = g_hash_table_lookup(by_signature, key);

		if (!group || group->len == most) {
			group = g_array_new(FALSE, FALSE, sizeof(unsigned));
			g_ptr_array_add(groups, group);
			g_hash_table_insert(by_signature, g_steal_pointer(&key), group);
		}
		g_array_append_val(group, i);
	}
	if (with_callers && plan->kind == PLAN_KERNEL)
		g_ptr_array_sort_with_data(groups, returns_first, (void *)plan);
	return groups;
}

/* Half of a call is of no use. Its other sites stay in the kernel, and their hits are ignored. */
static void drop_broken_calls(struct dynamic_events *dynamic_events)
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

		if (dynamic_events->refusals[i])
			continue;
		if (g_hash_table_contains(broken, GUINT_TO_POINTER(site->copy))) {
			dynamic_events->refusals[i] =
				g_strdup("another site of this call was refused");
			g_clear_pointer(&dynamic_events->layouts[i].fetches, g_free);
		} else {
			dynamic_events->installed++;
		}
	}
}

struct dynamic_events *dynamic_events_new(struct engine *engine, struct lowered_plan *lowered,
					  struct lease *lease, char *const *filters,
					  bool with_callers, GError **error)
{
	owned(dynamic_events) dynamic_events = g_new0(struct dynamic_events, 1);
	const struct plan *plan = lowered->plan;
	g_autoptr(GPtrArray) groups = group_sites(lowered, filters, with_callers);

	dynamic_events->engine = engine;
	dynamic_events->lowered = lowered_plan_ref(lowered);
	dynamic_events->plan = plan;
	dynamic_events->lease = lease;
	dynamic_events->events = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_event_free);
	dynamic_events->by_id = g_hash_table_new(NULL, NULL);
	dynamic_events->layouts = g_new0(struct layout, plan->sites->len);
	dynamic_events->commands = g_new0(char *, plan->sites->len);
	dynamic_events->refusals = g_new0(char *, plan->sites->len);
	if (plan->kind == PLAN_PROGRAM && !engine->tracefs->has_uprobes) {
		refuse(error, EOPNOTSUPP,
		       "this kernel has no uprobes; it needs CONFIG_UPROBE_EVENTS");
		return NULL;
	}
	for (unsigned i = 0; i < groups->len; i++) {
		const GArray *sites = groups->pdata[i];

		if (!define_event(dynamic_events, sites, filters[g_array_index(sites, unsigned, 0)],
				  with_callers, error))
			return NULL;
	}
	drop_broken_calls(dynamic_events);
	if (!dynamic_events->installed) {
		const struct site *site = plan->sites->pdata[0];

		refuse(error, EPERM,
		       "the kernel refuses a probe at %s: %s; try another point or a caller (dmesg "
		       "may say more)",
		       site->description, dynamic_events->refusals[0]);
		return NULL;
	}
	return g_steal_pointer(&dynamic_events);
}

/* `place` is one site's, as the kernel spells it, or "" for all. */
static void delete_sites(const struct dynamic_events *dynamic_events,
			 const struct kernel_event *event, const char *place)
{
	const struct tracefs *tracefs = dynamic_events->engine->tracefs;
	g_autofree char *text = g_strdup_printf("-:%s %s", event->name, place);

	if (dynamic_events->engine->is_closing)
		return;
	batches_give_way(tracefs->batches);
	/* This fails if another tool has enabled the event; the last sweep tries again. */
	tracefs_write(tracefs, events_file(dynamic_events->plan), text);
}

/* The kernel waits for all CPUs after each kprobe, so those go one by one. */
static void delete_event(const struct dynamic_events *dynamic_events,
			 const struct kernel_event *event)
{
	const struct plan *plan = dynamic_events->plan;

	for (unsigned i = 1; plan->kind == PLAN_KERNEL && i < event->sites->len; i++) {
		const struct lowered_site *site =
			dynamic_events->lowered->sites
				->pdata[g_array_index(event->sites, unsigned, i)];
		g_autofree char *place = g_strdup(site->place);

		if (g_str_has_suffix(place, "+0"))
			*strrchr(place, '+') = '\0';
		delete_sites(dynamic_events, event, place);
	}
	delete_sites(dynamic_events, event, "");
}

void dynamic_events_free(struct dynamic_events *dynamic_events)
{
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		if (event->exists)
			delete_event(dynamic_events, event);
	}
	for (unsigned i = 0; i < dynamic_events->plan->sites->len; i++) {
		g_free(dynamic_events->layouts[i].fetches);
		g_free(dynamic_events->commands[i]);
		g_free(dynamic_events->refusals[i]);
	}
	g_free(dynamic_events->layouts);
	g_free(dynamic_events->commands);
	g_free(dynamic_events->refusals);
	g_hash_table_unref(dynamic_events->by_id);
	g_ptr_array_unref(dynamic_events->events);
	lowered_plan_unref(dynamic_events->lowered);
	g_free(dynamic_events);
}

bool dynamic_events_identify(struct dynamic_events *dynamic_events, struct record *record)
{
	if (record->size < COMMON_SIZE)
		return false;

	unsigned id = load_number(record->data + COMMON_TYPE_OFFSET, sizeof(uint16_t), false);
	const struct kernel_event *event = dynamic_events->recent;
	if (!event || event->id != id) {
		event = g_hash_table_lookup(dynamic_events->by_id, GUINT_TO_POINTER(id));
		dynamic_events->recent = event;
	}
	if (!event || event->site.offset + event->site.size > record->size)
		return false;
	record->site =
		event->site.kind ? slot_number(&event->site, record->data) : event->first_site;
	record->tid = load_number(record->data + COMMON_PID_OFFSET, sizeof(uint32_t), false);
	if (record->site >= dynamic_events->plan->sites->len)
		return false;

	const struct layout *layout = &dynamic_events->layouts[record->site];
	if (!layout->fetches || layout->size > record->size)
		return false;
	if (layout->truncation_marker.kind)
		record->size = CLAMP(slot_place(&layout->truncation_marker, record->data).offset,
				     layout->size, record->size);
	return true;
}

size_t dynamic_events_largest_record(const struct dynamic_events *dynamic_events)
{
	const struct plan *plan = dynamic_events->plan;
	size_t largest = 0;

	for (unsigned i = 0; i < plan->sites->len; i++) {
		size_t strings = command_strings(dynamic_events->lowered->sites->pdata[i]);
		size_t fixed = dynamic_events->layouts[i].size + 2 * (size_t)COMM_SIZE;

		/* A uprobe's strings share the room of one. */
		largest = MAX(largest,
			      fixed + LONGEST_STRING * (plan->kind == PLAN_PROGRAM ? MIN(strings, 1)
										   : strings));
	}
	return largest;
}

void dynamic_events_describe(const struct dynamic_events *dynamic_events, GPtrArray *lines)
{
	for (unsigned i = 0; i < dynamic_events->plan->sites->len; i++) {
		const struct site *site = dynamic_events->plan->sites->pdata[i];
		const char *refusal = dynamic_events->refusals[i];

		g_ptr_array_add(lines, refusal ? g_strdup_printf("skipped %s: %s",
								 site->description, refusal)
					       : g_strconcat("site ", site->description, NULL));
		if (!refusal && dynamic_events->commands[i])
			g_ptr_array_add(lines,
					g_strconcat("  ", dynamic_events->commands[i], NULL));
	}
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		g_ptr_array_add(lines, g_strconcat("event ", event->name, NULL));
		g_ptr_array_add(lines, g_strconcat("  kernel filter: ", event->filter, NULL));
	}
}
