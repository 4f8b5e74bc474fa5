#include "fs/engine/semaphore/spares.h"

#include <fcntl.h>
#include <inttypes.h>

struct spare_attachment {
	GArray *events; /* int: one descriptor, in the form that supervisor_add_event takes */
	int blank;
};

GPtrArray *spares_select(const struct plan *plan)
{
	GPtrArray *sites = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned i = 0; plan->kind == PLAN_PROGRAM && i < plan->sites->len; i++) {
		struct site *site = plan->sites->pdata[i];

		if (site->spare_offset && g_hash_table_add(seen, &site->spare_offset))
			g_ptr_array_add(sites, site);
	}
	return sites;
}

static bool define_places(struct spares *spares, int file, const GPtrArray *sites, GError **error)
{
	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];
		g_autofree char *text = g_strdup_printf(
			"p:%s /proc/self/fd/%d:0x%" PRIx64 "(0x%" PRIx64 ")", spares->name, file,
			site->spare_offset, site->semaphore_offset);

		if (!tracefs_write(spares->engine->tracefs, "uprobe_events", text))
			return refuse_from_kernel(error, errno, "count the semaphore of %s",
						  site->function);
	}
	return true;
}

struct spares *spares_define(const struct dynamic_events *dynamic_events, const GPtrArray *sites,
			     GError **error)
{
	struct engine *engine = dynamic_events->engine;
	owned(spares) spares = g_new(struct spares, 1);

	*spares = (struct spares){engine, dynamic_events->lease,
				  .name = tracefs_new_event(engine->tracefs)};
	if (!define_places(spares, dynamic_events->plan->file, sites, error))
		return NULL;

	spares->id = tracefs_event_id(engine->tracefs, spares->name, error);
	if (!spares->id)
		return NULL;
	spares->own = spares_attach(spares, getpid());
	if (!spares->own) {
		refuse_from_kernel(error, errno, "open a perf event for %s", spares->name);
		return NULL;
	}
	return g_steal_pointer(&spares);
}

void spares_free(struct spares *spares)
{
	g_autofree char *text = g_strconcat("-:", spares->name, NULL);

	spares_detach(spares, spares->own);
	tracefs_write(spares->engine->tracefs, "uprobe_events", text);
	g_free(spares->name);
	g_free(spares);
}

/* For a writer of the file. The number stays taken, as it is closed again on detaching. */
static bool withdraw(void *data)
{
	const struct spare_attachment *attachment = data;

	return !attachment->events->len ||
	       dup3(attachment->blank, g_array_index(attachment->events, int, 0), O_CLOEXEC) >= 0;
}

struct spare_attachment *spares_attach(struct spares *spares, pid_t thread)
{
	struct perf_event_attr event = {.size = sizeof(event),
					.type = PERF_TYPE_TRACEPOINT,
					.config = spares->id,
					.disabled = 1};
	struct spare_attachment *attachment = g_new(struct spare_attachment, 1);

	*attachment = (struct spare_attachment){g_array_new(FALSE, FALSE, sizeof(int)),
						spares->engine->tracefs->folder};
	lease_set_withdrawal(spares->lease, attachment, withdraw);
	if (supervisor_add_event(&spares->engine->supervisor, spares->lease, attachment->events,
				 &event, thread, -1) >= 0)
		return attachment;

	int code = errno;
	spares_detach(spares, attachment);
	errno = code;
	return NULL;
}

void spares_detach(struct spares *spares, struct spare_attachment *attachment)
{
	if (!attachment)
		return;
	supervisor_close_events(&spares->engine->supervisor, spares->lease, attachment->events);
	lease_set_withdrawal(spares->lease, attachment, NULL);
	g_array_unref(attachment->events);
	g_free(attachment);
}

/* The kernel goes through all the attached processes whenever it is given a new one. */
void spares_refresh(struct spares *spares)
{
	spares_detach(spares, spares->own);
	spares->own = spares_attach(spares, getpid());
}
