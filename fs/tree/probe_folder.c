/* A probe's folder, and the files that report on it. */
#include "fs/probe/pump.h"
#include "fs/probe/settings.h"
#include "fs/tree/kinds.h"
#include "resolver/common/name.h"

#include <inttypes.h>

bool remove_probe_node(struct node *node, G_GNUC_UNUSED GError **error)
{
	probe_remove(node->probe);
	return true;
}

bool remove_nothing(G_GNUC_UNUSED struct node *node, G_GNUC_UNUSED GError **error)
{
	return true;
}

/* What has become of its file, its modules or its scope; or NULL. */
static const char *why_outdated(const struct node *node)
{
	const struct probe *probe = node->probe;
	struct node *holder = node->parent;

	lock_take(&probe->tree->lock);
	const char *ending = probe->ending;
	owned(target_watch) watch = ending ? NULL : target_watch_ref(probe->watch);
	owned(scope) scope = probe->settings.scope ? scope_ref(probe->settings.scope) : NULL;
	lock_release(&probe->tree->lock);

	if (ending)
		return ending;
	if (scope && scope_has_ended(scope))
		return scope->pid ? "its process has ended" : "its cgroup has been removed";
	while (!holder->kind->target)
		holder = holder->parent;

	owned_fd file = holder->kind->file ? holder->kind->file(holder) : -1;
	return target_watch_check(watch, file, holder->kind->scope && scope && scope->pid);
}

/* Needs the lock. */
static void put_stats(struct probe *probe, GString *text)
{
	const struct attachment *attachment = probe->is_enabled ? probe->attachment : NULL;
	const char *unseen = attachment ? attachment->unseen : NULL;
	const char *reason = probe->ending ?: probe->outdated ?: unseen ?: probe->fault;

	g_string_append_printf(text, "state %s\n",
			       reason		   ? "stale"
			       : probe->is_enabled ? "on"
						   : "off");
	if (reason)
		g_string_append_printf(text, "reason %s\n", reason);
	pump_catch_up(probe->tree->pump, probe);
	stream_describe(&probe->stream, probe->attachment && probe->attachment->is_taken_out, text);
}

void describe_stats(const struct node *probe_node, GString *text)
{
	struct probe *probe = probe_node->probe;
	bool is_inspected = probe_inspect(probe, true);
	const char *outdated = why_outdated(probe_node);
	HOLD(probe->tree);
	const struct attachment *attachment = probe->attachment;

	probe->outdated = outdated;
	/* The change may be the one that mends a fault. Some captures can say so at once. */
	if (!is_inspected && attachment && !capture_fault_waits(attachment->capture))
		probe->fault = probe_fault(probe);
	put_stats(probe, text);
}

void recall_stats(const struct node *probe_node, GString *text)
{
	HOLD(probe_node->tree);
	put_stats(probe_node->probe, text);
}

static void stats_measure(struct node *node, struct stat *about)
{
	g_autoptr(GString) text = g_string_new(NULL);

	recall_stats(node->parent, text);
	text_measure(node, text, about);
}

static bool stats_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	describe_stats(node->parent, text);
	return true;
}

static bool info_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct probe *probe = node->parent->probe;
	HOLD(probe->tree);
	const struct plan *plan = probe->settings.plan;
	const struct attachment *attachment = probe->attachment;
	g_autofree char *unleased = probe->lease ? lease_describe(probe->lease) : NULL;
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(lines, g_strdup_printf("probe %" PRIu64 " %s", probe->number, probe->path));
	g_ptr_array_add(lines, g_strconcat("source ", plan->source, NULL));
	if (attachment)
		capture_describe(attachment->capture, lines);
	if (unleased)
		g_ptr_array_add(lines, g_strconcat("note ", unleased, NULL));
	for (unsigned i = 0; i < plan->notes->len; i++)
		g_ptr_array_add(lines, g_strconcat("note ", plan->notes->pdata[i], NULL));
	for (unsigned i = 0; i < lines->len; i++) {
		g_autofree char *safe = printable_copy(lines->pdata[i]);

		g_string_append_printf(text, "%s\n", safe);
	}
	return true;
}

static bool top_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct probe *probe = node->parent->probe;
	HOLD(probe->tree);

	pump_catch_up(probe->tree->pump, probe);
	if (probe->stream.top)
		top_describe(probe->stream.top, text);
	return true;
}

static bool hist_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct probe *probe = node->parent->probe;
	HOLD(probe->tree);

	pump_catch_up(probe->tree->pump, probe);
	if (probe->stream.histogram)
		histogram_describe(probe->stream.histogram, text);
	return true;
}

#define REPORT(describe, size)                                                                     \
	{                                                                                          \
		.mode = READ_ONLY_MODE, .text = (describe), .measure = (size),                     \
		.remove = remove_nothing                                                           \
	}
static const struct node_kind stats_kind = REPORT(stats_text, stats_measure);
static const struct node_kind info_kind = REPORT(info_text, text_file_measure);
static const struct node_kind top_kind = REPORT(top_text, text_file_measure);
static const struct node_kind hist_kind = REPORT(hist_text, text_file_measure);

/* Only a call has the first. `events` comes before the settings, for the sake of `rm -r`. */
static const struct child children[] = {
	{"hist", &hist_kind, 0, false},
	{"events", &events_link_kind, 0, false},
	{"events.json", &events_link_kind, 0, false},
	{".events", &events_kind, ENCODING_TEXT, true},
	{".events.json", &events_kind, ENCODING_JSON, true},
	{"log", &log_kind, ENCODING_TEXT, false},
	{"log.json", &log_kind, ENCODING_JSON, false},
	{"args", &setting_kind, SETTING_ARGS, false},
	{"filter", &setting_kind, SETTING_FILTER, false},
	{"scope", &setting_kind, SETTING_SCOPE, false},
	{"stack", &setting_kind, SETTING_STACK, false},
	{"enable", &setting_kind, SETTING_ENABLE, false},
	{"by", &setting_kind, SETTING_BY, false},
	{"top", &top_kind, 0, false},
	{"info", &info_kind, 0, false},
	{"stats", &stats_kind, 0, false},
	{0},
};

static struct node *refuse_file(G_GNUC_UNUSED struct node *folder, const char *name,
				G_GNUC_UNUSED mode_t type, GError **error)
{
	refuse(error, EINVAL,
	       "a probe has no %s; its settings are args, filter, scope, stack, enable and by",
	       name);
	return NULL;
}

const struct node_kind probe_folder_kind = {
	.mode = FOLDER_MODE | PROBE_MARK,
	.children = children + 1,
	.create = refuse_file,
	.remove = remove_probe_node,
};

const struct node_kind call_folder_kind = {
	.mode = FOLDER_MODE | PROBE_MARK,
	.children = children,
	.create = refuse_file,
	.remove = remove_probe_node,
};
