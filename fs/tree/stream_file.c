#include "fs/tree/stream_file.h"

#include "fs/probe/pump.h"
#include "fs/stream/reader.h"
#include "fs/tree/draft.h"

#include <fcntl.h>

/* A request that is filled to FUSE's limit makes the kernel send another, which might wait. */
#define LARGEST_REPLY ((size_t)512 << 10)
#define NO_LIMIT UINT64_MAX

/* A read that waits, without a thread. */
struct parked {
	fuse_req_t request;
	size_t size;
	uint64_t offset;
};

struct stream_file {
	struct handle handle;
	struct reader reader; /* its view is NULL if the file is open only for writing */
	struct probe *probe;
	enum stream_flags flags;
	GArray *parked; /* struct parked */
	struct fuse_pollhandle *waiter;
	uint64_t limit; /* where this pass over a log ends */
	bool gave_data; /* to the latest read */
	bool was_measured;
	bool was_empty; /* when it was measured */
};

static struct stream_file *file_of(struct reader *reader)
{
	return (struct stream_file *)((char *)reader - offsetof(struct stream_file, reader));
}

struct probe *stream_file_probe(const struct handle *handle)
{
	return ((const struct stream_file *)handle)->probe;
}

static struct journal *journal_of(struct tree *tree, struct probe *probe)
{
	return probe ? &probe->stream.journal : &tree->timeline.journal;
}

static bool has_ended(const struct stream_file *file)
{
	return file->probe ? !file->probe->attachment : file->handle.node->tree->is_closing;
}

/*
 * `tail` reads as many bytes as the size promised, or to end-of-file if that was 0, before it
 * follows. Where the promise cannot be kept, it gets one end-of-file.
 */
static bool owes_end_of_file(const struct stream_file *file)
{
	return file->was_measured && (file->was_empty || file->reader.has_jumped);
}

/* Returns false if the read has to wait. */
static bool answer(struct stream_file *file, const struct parked *read)
{
	struct reading reading;

	reader_read(&file->reader, read->offset, MIN(read->size, LARGEST_REPLY), file->limit,
		    &reading);
	file->gave_data = reading.size;
	if (!reading.size && file->reader.follows && !has_ended(file) && !owes_end_of_file(file))
		return false;
	if (!reading.size)
		file->was_measured = false;

	/* A caller who got all that it asked for has not seen the end of this pass. */
	if (!reading.size ||
	    (reading.size == read->size && cursor_position(&file->reader.cursor) >= file->limit))
		file->limit = NO_LIMIT;
	fuse_reply_iov(read->request, reading.pieces, reading.count);
	return true;
}

static bool is_readable(const struct stream_file *file)
{
	return !file->reader.follows || has_ended(file) || reader_backlog(&file->reader);
}

static void wake(struct stream_file *file)
{
	while (file->parked->len && answer(file, &g_array_index(file->parked, struct parked, 0)))
		g_array_remove_index(file->parked, 0);
	if (file->waiter && is_readable(file)) {
		fuse_lowlevel_notify_poll(file->waiter);
		g_clear_pointer(&file->waiter, fuse_pollhandle_destroy);
	}
}

void stream_files_wake(struct journal *journal)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++)
		for (GList *link = journal->views[encoding].readers.head; link; link = link->next)
			wake(file_of(link->data));
}

static const struct handle_kind stream_handle;

/* The file may have been closed since, so the request is looked for among those that are open. */
static void on_interrupt(fuse_req_t request, G_GNUC_UNUSED void *unused)
{
	struct tree *tree = fuse_req_userdata(request);
	HOLD(tree);

	for (GList *link = tree->handles.head; link; link = link->next) {
		struct stream_file *file = link->data;

		for (unsigned i = 0; file->handle.kind == &stream_handle && i < file->parked->len;
		     i++) {
			if (g_array_index(file->parked, struct parked, i).request == request) {
				g_array_remove_index(file->parked, i);
				fuse_reply_err(request, EINTR);
				return;
			}
		}
	}
}

/* Reads and interrupts are served by one thread, so none can come between these two calls. */
static void park(struct stream_file *file, const struct parked *read)
{
	if (fuse_req_interrupted(read->request)) {
		fuse_reply_err(read->request, EINTR);
		return;
	}
	fuse_req_interrupt_func(read->request, on_interrupt, NULL);
	g_array_append_vals(file->parked, read, 1);
}

/*
 * A reader's own output may be what is probed. So a waiting reader is served at the pump's pace,
 * and one pass over a log ends with what there was when it began.
 */
static void stream_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
			int flags)
{
	struct stream_file *file = (struct stream_file *)handle;
	struct tree *tree = handle->node->tree;
	struct parked read = {request, size, offset};
	HOLD(tree);

	if (!file->reader.follows &&
	    (file->limit == NO_LIMIT || offset > file->reader.offset || !offset)) {
		pump_catch_up(tree->pump, file->probe);
		file->limit = chunk_log_end(&file->reader.view->lines);
	} else if ((flags & O_NONBLOCK) && !is_readable(file) &&
		   (!file->gave_data || pump_is_due(tree->pump))) {
		pump_catch_up(tree->pump, file->probe);
	}
	if (!answer(file, &read)) {
		if (flags & O_NONBLOCK)
			fuse_reply_err(request, EAGAIN);
		else
			park(file, &read);
	}
	if (file->reader.follows)
		pump_rouse(tree->pump);
}

static bool stream_poll(struct handle *handle, struct fuse_pollhandle *waiter)
{
	struct stream_file *file = (struct stream_file *)handle;
	struct tree *tree = handle->node->tree;
	HOLD(tree);

	if (!is_readable(file) && pump_is_due(tree->pump))
		pump_catch_up(tree->pump, file->probe);
	if (waiter) {
		g_clear_pointer(&file->waiter, fuse_pollhandle_destroy);
		file->waiter = waiter;
	}
	return is_readable(file);
}

void stream_file_measure(struct tree *tree, struct probe *probe, enum encoding encoding,
			 struct stat *about)
{
	HOLD(tree);
	struct journal *journal = journal_of(tree, probe);

	pump_catch_up(tree->pump, probe);
	about->st_size = (off_t)view_update(&journal->views[encoding]);
	about->st_mtim = journal->modified;
}

static void stream_measure(struct handle *handle, struct stat *about)
{
	struct stream_file *file = (struct stream_file *)handle;
	struct tree *tree = handle->node->tree;

	if (file->flags & STREAM_OWNS_PROBE)
		stream_file_measure(tree, file->probe, ENCODING_TEXT, about);

	HOLD(tree);
	file->was_measured = true;
	file->was_empty = !about->st_size;
	file->limit = NO_LIMIT;
	reader_expect_seek(&file->reader);
}

static void stop_reading(struct stream_file *file)
{
	struct tree *tree = file->handle.node->tree;
	HOLD(tree);

	for (unsigned i = 0; i < file->parked->len; i++) /* only when the mount has gone */
		fuse_reply_none(g_array_index(file->parked, struct parked, i).request);
	reader_close(&file->reader);
	tree->reader_count--;
	if (file->probe)
		probe_shed_history(file->probe);
	else if (!journal_readers(&tree->timeline.journal))
		pump_close_timeline(tree->pump);
}

static void stream_free(struct handle *handle)
{
	struct stream_file *file = (struct stream_file *)handle;

	if (file->reader.view)
		stop_reading(file);
	if (file->flags & STREAM_OWNS_PROBE)
		probe_remove(file->probe);
	g_clear_pointer(&file->probe, probe_unref);
	g_clear_pointer(&file->waiter, fuse_pollhandle_destroy);
	g_array_unref(file->parked);
	g_free(file);
}

static const struct handle_kind stream_handle = {
	.read = stream_read,
	.poll = stream_poll,
	.measure = stream_measure,
	.free = stream_free,
};

static bool start_reading(struct stream_file *file, GError **error)
{
	struct tree *tree = file->handle.node->tree;
	struct journal *journal = journal_of(tree, file->probe);
	HOLD(tree);

	if (tree->reader_count >= tree->limits.readers)
		return refuse(
			error, ENOSPC,
			"the limit of %zu readers is reached; close one, or mount with a larger -o "
			"max_readers=",
			tree->limits.readers);
	tree->reader_count++;
	if (!file->probe && !journal_readers(journal))
		pump_open_timeline(tree->pump);
	pump_catch_up(tree->pump, file->probe);
	reader_open(&file->reader, &journal->views[file->flags & STREAM_JSON],
		    !(file->flags & STREAM_ENDS));
	if (!file->probe)
		reader_skip_to_end(&file->reader);
	pump_rouse(tree->pump);
	return true;
}

struct handle *stream_file_open(struct node *node, struct probe *probe, enum stream_flags flags,
				int open_flags, GError **error)
{
	struct stream_file *file = g_new0(struct stream_file, 1);

	file->probe = probe ? probe_ref(probe) : NULL;
	file->flags = flags;
	file->parked = g_array_new(FALSE, FALSE, sizeof(struct parked));
	file->limit = NO_LIMIT;
	handle_init(&file->handle, &stream_handle, node);
	if ((flags & STREAM_SETS_ARGS) && (open_flags & O_ACCMODE) != O_RDONLY)
		file->handle.draft = draft_new(node, probe, SETTING_ARGS, open_flags);
	if ((open_flags & O_ACCMODE) == O_WRONLY || start_reading(file, error))
		return &file->handle;
	handle_close(&file->handle);
	return NULL;
}
