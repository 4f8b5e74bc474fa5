/* Finds each fetch in the `format` file that the kernel gives an event. */
#include "fs/engine/compile/layout.h"

#include "fs/engine/compile/command.h"
#include "resolver/value/type/tracepoint_format.h"

static struct slot find_slot(struct tep_event *format, const char *name, struct layout *layout)
{
	const struct tep_format_field *field = tep_find_any_field(format, name);

	if (!field)
		return (struct slot){.kind = SLOT_ABSENT};

	struct slot slot = {.offset = field->offset, .size = field->size, .kind = SLOT_UNSIGNED};
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		slot.kind = field->flags & TEP_FIELD_IS_RELATIVE ? SLOT_RELATIVE : SLOT_DYNAMIC;
	else if (field->flags & TEP_FIELD_IS_ARRAY)
		slot.kind = SLOT_ARRAY;
	layout->size = MAX(layout->size, (size_t)field->offset + field->size);
	return slot;
}

static bool compile_site(const struct plan *plan, const struct lowered_site *site,
			 struct tep_event *format, struct layout *layout, GError **error)
{
	layout->fetches = g_new0(struct slot, site->fetches->len + 1);
	for (unsigned i = 0; i < site->fetches->len; i++) {
		g_autofree char *name = command_fetch_name(plan, site, i);
		const struct fetch *fetch = lowered_fetch(site, i);
		struct slot *slot = &layout->fetches[i];

		*slot = find_slot(format, name, layout);
		if (slot->kind == SLOT_ABSENT)
			return refuse(error, EOPNOTSUPP,
				      "the kernel's records of %s lack %s; leave it out of args",
				      site->site->function, name);
		if (slot->kind == SLOT_UNSIGNED && plan->kind != PLAN_TRACEPOINT)
			slot->size = fetch->size; /* the low bytes of a whole register */
		if (slot->kind == SLOT_UNSIGNED && fetch->kind == FETCH_SIGNED)
			slot->kind = SLOT_SIGNED;
	}
	if (plan->kind != PLAN_TRACEPOINT) {
		layout->comm = find_slot(format, COMMAND_COMM, layout);
		layout->truncation_marker = find_slot(format, COMMAND_TRUNCATION_MARKER, layout);
		layout->caller = find_slot(
			format, site->site->on_return ? "__probe_ret_ip" : COMMAND_CALLER, layout);
		layout->address = find_slot(
			format, site->site->on_return ? "__probe_func" : "__probe_ip", layout);
	}
	return true;
}

bool layout_compile(const struct tracefs *tracefs, const struct lowered_plan *lowered,
		    struct kernel_event *event, struct layout *layouts, GError **error)
{
	g_autofree char *path = g_strdup_printf("events/%s/format", event->name);
	g_autofree char *text = tracefs_read(tracefs, path, error);

	if (!text)
		return false;

	struct tep_format_field *fields = NULL;
	owned(tep_handle) library = tracepoint_format_parse(text, &fields);
	if (!library)
		return refuse(error, EOPNOTSUPP,
			      "libtraceevent cannot parse %s; try a newer libtraceevent", path);

	struct tep_event *format = tep_get_first_event(library);
	event->id = format->id;
	for (unsigned i = 0; i < event->sites->len; i++) {
		unsigned index = g_array_index(event->sites, unsigned, i);
		struct layout *layout = &layouts[index];

		if (!compile_site(lowered->plan, lowered->sites->pdata[index], format, layout,
				  error))
			return false;
		if (event->site_count > 1)
			event->site = find_slot(format, COMMAND_SITE, layout);
	}
	return true;
}
