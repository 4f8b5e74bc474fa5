#include "fs/tree/probes/stream_nodes.h"

#include "fs/probe/inspect.h"
#include "fs/probe/point_name.h"
#include "fs/probe/report.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/stream_file.h"

#include <fcntl.h>

/* NULL at the root. */
static struct probe *probe_of(const struct node *node)
{
	return node->probe ? node->probe : node->parent->probe;
}

static void measure(struct node *node, struct stat *about)
{
	events_measure(node->tree->probes, probe_of(node), node->variant, about);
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

static struct handle *rate_open(struct node *node, int flags, GError **error)
{
	probe_inspect(probe_of(node), false); /* earlier misses are not of the first second */
	return stream_file_open(node, probe_of(node), STREAM_RATE, flags, error);
}

static void measure_rate(struct node *node, struct stat *about)
{
	rate_measure(probe_of(node), about);
}

const struct node_kind rate_kind = {
	.mode = READ_ONLY_MODE,
	.open = rate_open,
	.measure = measure_rate,
	.remove = remove_nothing,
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
	if (!size)
		events_clear(probe_of(node));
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
	return setting_truncate(node->probe, SETTING_ARGS, size, error);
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
	owned(probe) probe = install_probe_in(node->parent, name, error);
	struct handle *handle =
		probe ? stream_file_open(node, probe, STREAM_SETS_ARGS | STREAM_OWNS_PROBE,
					 flags & ~O_TRUNC, error)
		      : NULL;

	if (handle)
		handle->notice = report_warning(probe);
	return handle;
}

/* Each opening has a probe of its own, and `fstat` does not say whose size it wants: the newest. */
static void live_measure(struct node *node, struct stat *about)
{
	owned(probe) probe = stream_file_newest_probe(node);

	if (probe)
		events_measure(node->tree->probes, probe, ENCODING_TEXT, about);
}

const struct node_kind live_file_kind = {
	.mode = WRITABLE_MODE, .open = live_open, .measure = live_measure};
