/*
 * A read that finds no event has to wait, and there can be more readers than threads. FUSE lets any
 * thread reply to a request later, so the request is left with the subscription, and whichever
 * thread next adds events replies to it. A signal to the reader arrives as a request of its own,
 * which takes the read back.
 */
#include "fs/tree/probes/stream_file.h"

#include "fs/probe/life.h"

#include <fcntl.h>

/* A request that is filled to FUSE's limit makes the kernel send another, which might wait. */
#define LARGEST_REPLY ((size_t)512 << 10)

struct stream_file {
	struct handle handle;
	struct probe *probe;		   /* a reference, or NULL */
	struct subscription *subscription; /* NULL if the file is open only for writing */
	enum stream_flags flags;
};

static const struct handle_kind stream_handle;

static void reply_to_read(void *request, const struct reading *reading)
{
	if (reading)
		fuse_reply_iov(request, reading->pieces, reading->count);
	else
		fuse_reply_none(request); /* only when the mount has gone */
}

static void notify_poller(void *poller, const struct reading *reading)
{
	if (reading)
		fuse_lowlevel_notify_poll(poller);
	fuse_pollhandle_destroy(poller);
}

/* NULL for the stream of all probes, and if `handle` is no longer that of an open stream. */
static struct probe *probe_if_open(struct tree *tree, const void *handle)
{
	HOLD(tree);
	const GList *link = g_queue_find(&tree->handles, handle);
	const struct stream_file *file = link ? link->data : NULL;

	return file && file->handle.kind == &stream_handle && file->probe ? probe_ref(file->probe)
									  : NULL;
}

/* Another thread may just have answered the read, and the file may have been closed since. */
static void on_interrupt(fuse_req_t request, void *handle)
{
	struct tree *tree = fuse_req_userdata(request);
	owned(probe) probe = probe_if_open(tree, handle);

	if (subscriptions_cancel_read(tree->probes, probe, request))
		fuse_reply_err(request, EINTR);
}

/* Reads and interrupts are served by one thread, so none comes while this runs. */
static void stream_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
			int flags)
{
	struct stream_file *file = (struct stream_file *)handle;
	struct read_request read = {{reply_to_read, request}, MIN(size, LARGEST_REPLY), offset};
	bool may_wait = !(flags & O_NONBLOCK) && !fuse_req_interrupted(request);

	if (may_wait)
		fuse_req_interrupt_func(request, on_interrupt, handle);
	if (!subscription_read(file->subscription, &read, may_wait))
		fuse_reply_err(request, flags & O_NONBLOCK ? EAGAIN : EINTR);
}

static bool stream_poll(struct handle *handle, struct fuse_pollhandle *poller)
{
	struct stream_file *file = (struct stream_file *)handle;
	struct waiter waiter = {notify_poller, poller};

	if (file->subscription)
		return subscription_poll(file->subscription, poller ? &waiter : NULL);
	g_clear_pointer(&poller, fuse_pollhandle_destroy);
	return true;
}

static void stream_measure(struct handle *handle, struct stat *about)
{
	struct stream_file *file = (struct stream_file *)handle;

	if (file->flags & STREAM_OWNS_PROBE)
		events_measure(handle->node->tree->probes, file->probe, ENCODING_TEXT, about);
	if (file->subscription)
		subscription_expect_seek(file->subscription, !about->st_size);
}

static void stream_free(struct handle *handle)
{
	struct stream_file *file = (struct stream_file *)handle;

	g_clear_pointer(&file->subscription, subscription_close);
	if (file->flags & STREAM_OWNS_PROBE)
		probe_remove(file->probe);
	g_clear_pointer(&file->probe, probe_unref);
	g_free(file);
}

static const struct handle_kind stream_handle = {
	.read = stream_read,
	.poll = stream_poll,
	.measure = stream_measure,
	.free = stream_free,
};

struct handle *stream_file_open(struct node *node, struct probe *probe, enum stream_flags flags,
				int open_flags, GError **error)
{
	struct stream_file *file = g_new0(struct stream_file, 1);

	file->probe = probe ? probe_ref(probe) : NULL;
	file->flags = flags;
	handle_init(&file->handle, &stream_handle, node);
	if (flags & STREAM_SETS_ARGS)
		handle_edit_setting(&file->handle, probe, SETTING_ARGS, open_flags);
	if ((open_flags & O_ACCMODE) == O_WRONLY)
		return &file->handle;
	if (flags & STREAM_RATE)
		file->subscription = subscription_open_rate(probe, error);
	else
		file->subscription = subscription_open(node->tree->probes, probe,
						       (enum encoding)(flags & STREAM_JSON),
						       !(flags & STREAM_ENDS), error);
	if (file->subscription)
		return &file->handle;
	handle_close(&file->handle);
	return NULL;
}

struct probe *stream_file_newest_probe(const struct node *node)
{
	HOLD(node->tree);

	for (GList *link = node->tree->handles.tail; link; link = link->prev) {
		const struct stream_file *file = link->data;

		if (file->handle.node == node)
			return probe_ref(file->probe);
	}
	return NULL;
}
