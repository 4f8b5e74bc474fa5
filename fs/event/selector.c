/* A name means a field of the plan if there is one, and otherwise a built-in. */
#include "fs/event/selector.h"

#define NAMES_SHOWN 40

static const char *const builtin_names[] = {
	[BUILTIN_TIME] = "time",   [BUILTIN_CPU] = "cpu",	    [BUILTIN_COMM] = "comm",
	[BUILTIN_TID] = "tid",	   [BUILTIN_FUNCTION] = "function", [BUILTIN_POINT] = "point",
	[BUILTIN_PROBE] = "probe", [BUILTIN_STACK] = "stack",	    [BUILTIN_DURATION] = "duration",
};

/* Whoever makes a plan adds these as hidden fields, if a setting names them. */
static const char *const task_names[] = {"pid", "ppid", "uid", "gid", "cgroup"};
static const char *const start_names[] = {"start.comm",	 "start.tid",	"start.cpu",  "start.time",
					  "start.stack", "start.pid",	"start.ppid", "start.uid",
					  "start.gid",	 "start.cgroup"};

static bool has_builtin(const struct plan *plan, enum builtin builtin)
{
	return builtin != BUILTIN_DURATION || plan_has_duration(plan);
}

static enum builtin find_builtin(const struct plan *plan, const char *name)
{
	const struct plan *start = plan->start;

	for (enum builtin builtin = 0; builtin < G_N_ELEMENTS(builtin_names); builtin++)
		if (g_ascii_strcasecmp(name, builtin_names[builtin]) == 0 &&
		    has_builtin(plan, builtin))
			return builtin;
	if (start && start->wants_stack &&
	    (g_ascii_strcasecmp(name, START_PREFIX "stack") == 0 ||
	     g_strcmp0(name, start->stack_name) == 0))
		return BUILTIN_START_STACK;
	return BUILTIN_NONE;
}

static void list_name(GString *names, GHashTable *seen, const char *name)
{
	if (g_hash_table_add(seen, (char *)name))
		g_string_append_printf(names, " %s", name);
}

static void list_shown(GString *names, GHashTable *seen, const struct plan *plan)
{
	unsigned most = g_hash_table_size(seen) + NAMES_SHOWN;

	for (unsigned i = 0; plan_has_own_site(plan, i); i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (field->is_hidden || g_hash_table_contains(seen, field->name))
				continue;
			if (g_hash_table_size(seen) == most) {
				g_string_append(names, " ...");
				return;
			}
			list_name(names, seen, field->name);
		}
	}
}

static bool refuse_name(const struct plan *plan, const char *name, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new(NULL);
	bool lacks_since =
		!plan->start && g_ascii_strncasecmp(name, START_PREFIX, strlen(START_PREFIX)) == 0;

	if (plan->start)
		list_shown(names, seen, plan->start);
	if (plan->start && plan->start->stack_name)
		list_name(names, seen, plan->start->stack_name);
	list_shown(names, seen, plan);
	for (enum builtin builtin = 0; builtin < G_N_ELEMENTS(builtin_names); builtin++)
		if (has_builtin(plan, builtin))
			list_name(names, seen, builtin_names[builtin]);
	for (size_t i = 0; i < G_N_ELEMENTS(task_names); i++)
		list_name(names, seen, task_names[i]);
	for (size_t i = 0; plan->start && i < G_N_ELEMENTS(start_names); i++)
		list_name(names, seen, start_names[i]);
	return refuse(error, EINVAL,
		      "there is no field %s; the fields are%s, and args adds others%s", name,
		      names->str, lacks_since ? "; a start's fields need since" : "");
}

bool selector_find(const struct plan *plan, const char *name, struct selector *selector,
		   GError **error)
{
	*selector = (struct selector){BUILTIN_NONE, field_key(name)};
	if (plan_find_field(plan, name) || (plan->start && plan_find_field(plan->start, name)))
		return true;
	selector->builtin = find_builtin(plan, name);
	return selector->builtin != BUILTIN_NONE || (error && refuse_name(plan, name, error));
}

static bool select_in_hit(struct hit hit, uint64_t key, struct field_value *value)
{
	for (unsigned i = 0; hit.site && i < hit.site->field_count; i++) {
		if (hit.site->fields[i].key == key) {
			field_value_decode(value, &hit, &hit.site->fields[i]);
			return true;
		}
	}
	return false;
}

static struct field_value number(uint64_t number)
{
	return (struct field_value){.kind = FIELD_UNSIGNED, .number = number};
}

static struct field_value name(const char *bytes, size_t length)
{
	return (struct field_value){.kind = FIELD_STRING, .is_name = true, .text = {bytes, length}};
}

static struct field_value builtin_value(const struct event *event, enum builtin builtin)
{
	const struct site_layout *site = event->site;

	switch (builtin) {
	case BUILTIN_TIME:
		return number(event->time);
	case BUILTIN_CPU:
		return number(event->cpu);
	case BUILTIN_TID:
		return number(event->tid);
	case BUILTIN_PROBE:
		return number(site->event_layout->probe);
	case BUILTIN_DURATION:
		if (!event_is_unended(event))
			return number(event->duration);
		break;
	case BUILTIN_COMM:
		return name(event_comm(event).bytes, event_comm(event).length);
	case BUILTIN_FUNCTION:
		return name(site->site->function, strlen(site->site->function));
	case BUILTIN_POINT:
		return name(site->event_layout->point, strlen(site->event_layout->point));
	case BUILTIN_STACK:
		if (event->has_stack)
			return name(event_stack(event).bytes, event->stack_size);
		break;
	case BUILTIN_START_STACK:
		if (event->has_start_stack)
			return name(event_start_stack(event).bytes,
				    event_start_stack(event).length);
		break;
	case BUILTIN_NONE:
		break;
	}
	return (struct field_value){.kind = FIELD_UNKNOWN};
}

void event_select(const struct event *event, const struct selector *selector,
		  struct field_value *value)
{
	if (selector->builtin != BUILTIN_NONE ||
	    (!select_in_hit(event_hit(event), selector->key, value) &&
	     !select_in_hit(event_begin(event), selector->key, value)))
		*value = builtin_value(event, selector->builtin);
}
