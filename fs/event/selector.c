/* A name means a field of the plan if there is one, and otherwise a built-in. */
#include "fs/event/selector.h"

#define NAMES_SHOWN 40

static const char *const builtin_names[] = {
	[BUILTIN_TIME] = "time",   [BUILTIN_CPU] = "cpu",	    [BUILTIN_COMM] = "comm",
	[BUILTIN_TID] = "tid",	   [BUILTIN_FUNCTION] = "function", [BUILTIN_POINT] = "point",
	[BUILTIN_PROBE] = "probe", [BUILTIN_STACK] = "stack",	    [BUILTIN_DURATION] = "duration",
};

static bool has_builtin(const struct plan *plan, enum builtin builtin)
{
	const struct site *site = plan->sites->pdata[0];

	return builtin != BUILTIN_DURATION || site->role != SITE_HIT;
}

bool selector_find(const struct plan *plan, const char *name, struct selector *selector,
		   GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new(NULL);

	*selector = (struct selector){BUILTIN_NONE, field_key(name)};
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (strcmp(field->name, name) == 0)
				return true;
			if (g_hash_table_add(seen, field->name) &&
			    g_hash_table_size(seen) <= NAMES_SHOWN)
				g_string_append_printf(names, " %s", field->name);
		}
	}
	if (g_hash_table_size(seen) > NAMES_SHOWN)
		g_string_append(names, " ...");
	for (enum builtin builtin = 0; builtin < BUILTIN_NONE; builtin++) {
		if (!has_builtin(plan, builtin))
			continue;
		selector->builtin = builtin;
		if (g_ascii_strcasecmp(name, builtin_names[builtin]) == 0)
			return true;
		g_string_append_printf(names, " %s", builtin_names[builtin]);
	}
	return refuse(error, EINVAL, "there is no field %s; the fields are%s, and args adds others",
		      name, names->str);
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
		return number(event->duration);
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
