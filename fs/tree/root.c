/* The top of the tree. */
#include "fs/tree/kinds.h"

static const struct child root_children[] = {
	{"kernel", &kernel_kind, 0, false},
	{"module", &groups_kind, GROUPING_MODULE, false},
	{"bin", &bin_folder_kind, 0, false},
	{"pid", &processes_kind, 0, false},
	{"tracepoint", &groups_kind, GROUPING_SYSTEM, false},
	{"probes", &probes_kind, 0, false},
	{"events", &events_link_kind, 0, false},
	{"events.json", &events_link_kind, 0, false},
	{".events", &events_kind, ENCODING_TEXT, true},
	{".events.json", &events_kind, ENCODING_JSON, true},
	{"errors", &errors_kind, 0, false},
	{"status", &status_kind, 0, false},
	{0},
};

const struct node_kind root_kind = {.mode = FOLDER_MODE, .children = root_children};
