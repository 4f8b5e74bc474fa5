/* The kinds of node that open as a stream of events. */
#include "fs/probe/point_name.h"
#include "fs/probe/pump.h"
#include "fs/tree/draft.h"
#include "fs/tree/kinds.h"
#include "fs/tree/stream_file.h"

#include <fcntl.h>

/* NULL at the root. */
static struct probe *probe_of(const struct node *node)
{
	return node->probe ? node->probe : node->parent->probe;
}

static void measure(struct node *node, struct stat *about)
{
	stream_file_measure(node->tree, probe_of(node), node->variant, about);
}

static bool remove_within_probe(struct node *node, GError **error)
{
	return probe_of(node) ||
	       refuse(error, EPERM, "this is no probe; rm probes/* removes them all");
}

static char *events_readlink(struct node *node, G_GNUC_UNUSED GError **error)
{
	return g_strconcat(".", node->name, NULL);
}

const struct node_kind events_link_kind = {
	.mode = LINK_MODE,
	.readlink = events_readlink,
	.remove = remove_within_probe,
};

static struct handle *events_open(struct node *node, int flags, GError **error)
{
	return stream_file_open(node, probe_of(node), node->variant, flags, error);
}

const struct node_kind events_kind = {
	.mode = READ_ONLY_MODE,
	.open = events_open,
	.measure = measure,
	.remove = remove_within_probe,
};

/* A log is read after the fact, so it is whole when opened: with what the kernel missed too. */
static struct handle *log_open(struct node *node, int flags, GError **error)
{
	struct probe *probe = probe_of(node);

	probe_inspect(probe, false);
	return stream_file_open(node, probe, node->variant | STREAM_ENDS, flags, error);
}

static bool log_truncate(struct node *node, off_t size, G_GNUC_UNUSED GError **error)
{
	if (size)
		return true;

	struct probe *probe = probe_of(node);
	HOLD(node->tree);

	pump_catch_up(node->tree->pump, probe);
	journal_clear(&probe->stream.journal, true);
	return true;
}

const struct node_kind log_kind = {
	.mode = WRITABLE_MODE,
	.open = log_open,
	.measure = measure,
	.truncate = log_truncate,
	.remove = remove_nothing,
};

/* Tools that walk a tree open its files with O_NOFOLLOW, and must not be left waiting. */
static struct handle *probe_file_open(struct node *node, int flags, GError **error)
{
	return stream_file_open(node, node->probe,
				STREAM_SETS_ARGS | (flags & O_NOFOLLOW ? STREAM_ENDS : 0), flags,
				error);
}

static bool probe_file_truncate(struct node *node, off_t size, GError **error)
{
	return draft_truncate_unopened(node, node->probe, SETTING_ARGS, size, error);
}

const struct node_kind probe_file_kind = {
	.mode = WRITABLE_MODE,
	.open = probe_file_open,
	.measure = measure,
	.truncate = probe_file_truncate,
	.remove = remove_probe_node,
};

static struct handle *live_open(struct node *node, int flags, GError **error)
{
	g_autofree char *name = g_strndup(node->name, strlen(node->name) - strlen(LIVE_SUFFIX));
	owned(probe) probe = probe_install(node->parent, name, 0, NULL, error);

	return probe ? stream_file_open(node, probe, STREAM_SETS_ARGS | STREAM_OWNS_PROBE,
					flags & ~O_TRUNC, error)
		     : NULL;
}

/* Each opening has a probe of its own, and `fstat` does not say whose size it wants: the newest. */
static struct probe *newest_live_probe(const struct node *node)
{
	HOLD(node->tree);

	for (GList *link = node->tree->handles.tail; link; link = link->prev) {
		struct handle *handle = link->data;

		if (handle->node == node)
			return probe_ref(stream_file_probe(handle));
	}
	return NULL;
}

static void live_measure(struct node *node, struct stat *about)
{
	owned(probe) probe = newest_live_probe(node);

	if (probe)
		stream_file_measure(node->tree, probe, ENCODING_TEXT, about);
}

const struct node_kind live_file_kind = {
	.mode = WRITABLE_MODE, .open = live_open, .measure = live_measure};
