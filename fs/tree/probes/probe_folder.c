#include "fs/tree/probes/probe_folder.h"

#include "fs/probe/report.h"
#include "fs/tree/core/text_file.h"
#include "fs/tree/probes/graph_files.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/setting_file.h"
#include "fs/tree/probes/stream_nodes.h"
#include "fs/tree/probes/summary_files.h"

static void stats_measure(struct node *node, struct stat *about)
{
	g_autoptr(GString) text = g_string_new(NULL);

	report_last_stats(node->parent->probe, text);
	text_measure(node, text, about);
}

static bool stats_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	describe_stats(node->parent, text);
	return true;
}

static bool info_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	report_info(node->parent->probe, text);
	return true;
}

static bool program_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	report_program(node->parent->probe, text);
	return true;
}

#define REPORT(describe, size)                                                                     \
	{                                                                                          \
		.mode = READ_ONLY_MODE, .text = (describe), .measure = (size),                     \
		.remove = remove_nothing                                                           \
	}
static const struct node_kind stats_kind = REPORT(stats_text, stats_measure);
static const struct node_kind info_kind = REPORT(info_text, text_file_measure);
static const struct node_kind program_kind = REPORT(program_text, NULL);

/* `events` comes before the settings, for the sake of `rm -r`. */
static const struct child children[] = {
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
	{"since", &setting_kind, SETTING_SINCE, false},
	{"match", &setting_kind, SETTING_MATCH, false},
	{"by", &setting_kind, SETTING_BY, false},
	{"value", &setting_kind, SETTING_VALUE, false},
	{"top", &top_kind, FILE_TOP, false},
	{"summary", &summary_kind, FILE_SUMMARY, false},
	{"summary.json", &summary_kind, FILE_SUMMARY_JSON, false},
	{"rate", &events_link_kind, 0, false},
	{".rate", &rate_kind, 0, true},
	{"info", &info_kind, 0, false},
	{"program", &program_kind, 0, true},
	{"stats", &stats_kind, 0, false},
	{0},
};

static struct node *refuse_file(G_GNUC_UNUSED struct node *folder, const char *name,
				G_GNUC_UNUSED mode_t type, GError **error)
{
	refuse(error, EINVAL, "a probe has no %s; its settings are " SETTING_NAMES, name);
	return NULL;
}

static bool optional_lookup(struct node *folder, const char *name, struct child *child,
			    GError **error)
{
	return is_graph_file(name) ? graph_files_lookup(folder, name, child, error)
				   : summary_files_lookup(folder, name, child, error);
}

static bool optional_list(struct node *folder, struct listing *listing, GError **error)
{
	graph_files_list(folder, listing);
	return summary_files_list(folder, listing, error);
}

const struct node_kind probe_folder_kind = {
	.mode = FOLDER_MODE | PROBE_MARK,
	.children = children,
	.lookup = optional_lookup,
	.list = optional_list,
	.create = refuse_file,
	.remove = remove_probe_node,
};
