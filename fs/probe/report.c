#include "fs/probe/report.h"

#include "fs/probe/inspect.h"
#include "fs/probe/plans/since.h"
#include "fs/probe/state/announce.h"
#include "resolver/common/name.h"

#include <inttypes.h>

/* What has become of its file, its modules or its scope; or NULL. */
static const char *why_outdated(struct probe *probe, int file)
{
	lock_take(&probe->lock);
	const char *ending = probe->ending;
	owned(target_watch) target_watch = ending ? NULL : target_watch_ref(probe->target_watch);
	owned(scope) scope = probe->settings.scope ? scope_ref(probe->settings.scope) : NULL;
	owned(scope) process = probe->process ? scope_ref(probe->process) : NULL;
	lock_release(&probe->lock);

	if (ending)
		return ending;
	if (scope && scope_has_ended(scope))
		return scope->pid ? "its process has ended" : "its cgroup has been removed";

	bool is_as_mapped = process && scope && scope->pid;
	if (process && scope_has_ended(process))
		return target_watch_check_without_path(target_watch, is_as_mapped);
	return target_watch_check(target_watch, file, is_as_mapped);
}

static const char *why_start_is_outdated(struct probe *probe)
{
	lock_take(&probe->lock);
	owned(span_start) start =
		probe->settings.start ? span_start_ref(probe->settings.start) : NULL;
	lock_release(&probe->lock);

	return start ? since_why_outdated(probe->set, start) : NULL;
}

static uint64_t count_idle_hits(const struct attachment *attachment)
{
	uint64_t hits = 0;

	for (unsigned i = 0; i < attachment->guarded_count; i++)
		hits += capture_idle_total(attachment->guarded[i].capture);
	return hits;
}

/* Needs the probe's lock. */
static void put_stats(struct probe *probe, GString *text)
{
	const struct attachment *attachment = probe->attachment;
	const char *unseen = attachment && probe->is_enabled ? attachment->unseen : NULL;
	const char *reason = probe->ending ?: probe->outdated ?: unseen ?: probe->fault;

	g_string_append_printf(text, "state %s\n",
			       reason		   ? "stale"
			       : probe->is_enabled ? "on"
						   : "off");
	if (reason)
		g_string_append_printf(text, "reason %s\n", reason);
	probe_catch_up(probe);
	stream_describe(&probe->stream, attachment && attachment->is_taken_out, text);
	if (attachment && attachment->guarded_count)
		g_string_append_printf(text, "idle %" PRIu64 "\n", count_idle_hits(attachment));
}

void report_stats(struct probe *probe, int file, GString *text)
{
	bool is_inspected = probe_inspect(probe, true);
	const char *outdated = why_outdated(probe, file) ?: why_start_is_outdated(probe);
	HOLD(probe);

	probe->outdated = outdated;
	/* The change may be the one that mends a fault. */
	if (!is_inspected && probe->attachment)
		probe->fault = probe_fault(probe);
	put_stats(probe, text);
}

void report_last_stats(struct probe *probe, GString *text)
{
	HOLD(probe);
	put_stats(probe, text);
}

static void put_lines(const GPtrArray *lines, GString *text)
{
	for (unsigned i = 0; i < lines->len; i++) {
		g_autofree char *safe = printable_copy(lines->pdata[i]);

		g_string_append_printf(text, "%s\n", safe);
	}
}

static void add_notes(GPtrArray *lines, const char *opening, const struct plan *plan,
		      const struct lease *lease)
{
	g_autofree char *unleased = lease ? lease_describe(lease) : NULL;

	if (unleased)
		g_ptr_array_add(lines, g_strconcat(opening, unleased, NULL));
	for (unsigned i = 0; i < plan->notes->len; i++)
		g_ptr_array_add(lines, g_strconcat(opening, plan->notes->pdata[i], NULL));
}

void report_info(struct probe *probe, GString *text)
{
	HOLD(probe);
	const struct plan *plan = probe->settings.plan;
	const struct span_start *start = probe->settings.start;
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(lines, g_strdup_printf("probe %" PRIu64 " %s", probe->number, probe->path));
	g_ptr_array_add(lines, g_strconcat("source ", plan->source, NULL));
	if (start) {
		g_ptr_array_add(lines, g_strconcat("since ", start->found.path, NULL));
		g_ptr_array_add(lines, g_strconcat("  source ", plan->start->source, NULL));
	}
	if (probe->attachment)
		capture_describe(probe->attachment->capture, lines);
	add_notes(lines, "note ", plan, probe->lease);
	if (start)
		add_notes(lines, "note since: ", plan->start,
			  probe->attachment ? start->lease : NULL);
	put_lines(lines, text);
}

/* That can take seconds, during which the probe's lock would hold up its readers. */
void report_program(struct probe *probe, GString *text)
{
	HOLD_CHANGING(probe);
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	if (probe->attachment)
		capture_list(probe->attachment->capture, lines);
	put_lines(lines, text);
}

char *report_warning(struct probe *probe)
{
	HOLD(probe);
	return g_strdup(probe->settings.plan->warning);
}
