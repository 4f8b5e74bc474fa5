/*
 * The kernel holds a caller until its request is answered, even after SIGKILL. At the caller's
 * first signal it sends FUSE_INTERRUPT, which does not say what signal that was, and at later ones
 * it sends nothing. So from then on the watcher looks in /proc for a signal that is meant to stop
 * it.
 *
 * The thread that serves the request may be waiting for the kernel or a dead filesystem, or have
 * thousands of sites to take out again. So the watcher answers in its place. The kernel refuses the
 * thread's own answer later, and the operation then drops the node or the handle that it had made.
 */
#include "fs/daemon/requests.h"

#include "fs/system/comm.h"
#include "fs/system/process.h"
#include "fs/system/work.h"
#include "fs/tree/core/node.h"
#include "fs/tree/core/terminal.h"

#include <sys/uio.h>

#define TIME_BETWEEN_LOOKS (100 * G_TIME_SPAN_MILLISECOND)
#define TIME_WITHOUT_PROGRESS (500 * G_TIME_SPAN_MILLISECOND)

struct requests {
	struct tree *tree;
	GThread *watcher;

	GMutex lock;	/* guards the rest */
	GQueue watched; /* struct fuse_request, oldest first */
	GCond awakened;
	GCond ended; /* a request that the watcher had answered */
	bool is_asleep;
	bool stops;
};

/* Counted references. */
struct fuse_request {
	struct work work;
	struct requests *requests;
	struct fuse_in_header *message;
	GList link; /* its data is NULL unless it is watched */
	int64_t arrived;
	_Atomic bool has_signal;
	_Atomic bool is_released; /* the watcher has answered */

	GMutex lock; /* guards the rest, and comes before the tree's */
	char *progress;
	bool is_shown;
	bool is_committed;
	bool is_concluded;
	struct node *node; /* once it is released, since the kernel may then forget that */
};

#define HOLD_MUTEX(owner) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(owner)->lock)

static void request_destroy(struct fuse_request *request)
{
	g_mutex_clear(&request->lock);
	g_free(request->progress);
	g_free(request->message);
}

static void request_unref(struct fuse_request *request)
{
	g_atomic_rc_box_release_full(request, (GDestroyNotify)request_destroy);
}

static pid_t caller_of(const struct fuse_request *request)
{
	return (pid_t)request->message->pid;
}

/* The open file that it is about, or 0. */
static uint64_t handle_of(const struct fuse_in_header *message)
{
	const struct fuse_setattr_in *change = (const void *)(message + 1);

	switch (message->opcode) {
	case FUSE_WRITE:
		return ((const struct fuse_write_in *)(message + 1))->fh;
	case FUSE_FLUSH:
		return ((const struct fuse_flush_in *)(message + 1))->fh;
	case FUSE_RELEASE:
		return ((const struct fuse_release_in *)(message + 1))->fh;
	case FUSE_SETATTR:
		return change->valid & FATTR_FH ? change->fh : 0;
	default:
		return 0;
	}
}

static bool answer(const struct tree *tree, const struct fuse_in_header *message, int code,
		   struct iovec body)
{
	struct fuse_out_header header = {
		.len = sizeof(header) + body.iov_len, .error = -code, .unique = message->unique};
	struct iovec parts[] = {{&header, sizeof(header)}, body};

	return writev(fuse_session_fd(tree->session), parts, G_N_ELEMENTS(parts)) > 0;
}

bool request_fail(const struct tree *tree, const struct fuse_in_header *message, int code)
{
	return answer(tree, message, code, (struct iovec){0});
}

/* These three need the request's lock. */
static void wipe(struct fuse_request *request)
{
	if (request->is_shown)
		terminal_wipe_progress(request->requests->tree, caller_of(request));
	request->is_shown = false;
}

/* A change that has taken effect has only the old sites left to remove, and has succeeded. */
static void release(struct fuse_request *request)
{
	struct tree *tree = request->requests->tree;
	const struct fuse_in_header *message = request->message;
	struct fuse_write_out written = {0};

	if (message->opcode == FUSE_WRITE && request->is_committed)
		written.size = ((const struct fuse_write_in *)(message + 1))->size;
	request->node = node_ref(node_from_id(tree, message->nodeid));
	request->work.is_interrupted = !request->is_committed;
	request->is_released = true;
	request->is_concluded = true;
	wipe(request);
	answer(tree, message, request->is_committed ? 0 : EINTR,
	       (struct iovec){&written, written.size ? sizeof(written) : 0});
}

static void release_if_stopped(struct fuse_request *request)
{
	uint32_t opcode = request->message->opcode;
	bool can_succeed = opcode == FUSE_WRITE || opcode == FUSE_FLUSH || opcode == FUSE_UNLINK;

	if (request->has_signal && !request->is_concluded &&
	    (!request->is_committed || can_succeed) && thread_is_told_to_stop(caller_of(request)))
		release(request);
}

static void on_report(struct work *work, const char *text)
{
	struct fuse_request *request = (struct fuse_request *)work;
	HOLD_MUTEX(request);

	g_free(request->progress);
	request->progress = g_strdup(text);
}

static bool on_commit(struct work *work)
{
	struct fuse_request *request = (struct fuse_request *)work;
	HOLD_MUTEX(request);

	release_if_stopped(request);
	request->is_committed = !work->is_interrupted;
	return request->is_committed;
}

static bool on_conclude(struct work *work)
{
	struct fuse_request *request = (struct fuse_request *)work;
	HOLD_MUTEX(request);

	request->is_concluded = true;
	wipe(request);
	return !work->is_interrupted;
}

/* `taken` has the terminals that show an older request, which keeps its line to itself. */
static void show(struct fuse_request *request, int64_t age, GHashTable *taken)
{
	/* Not under the lock: this waits for a caller's exec, which may be closing a setting. */
	owned_fd terminal = terminal_open_for_progress(request->requests->tree, caller_of(request));
	struct stat about;
	HOLD_MUTEX(request);

	if (terminal < 0 || request->is_concluded || fstat(terminal, &about) < 0 ||
	    !g_hash_table_add(taken, g_strdup_printf("%ju %ju", (uintmax_t)about.st_dev,
						     (uintmax_t)about.st_rdev)))
		return;

	g_autofree char *text = g_strdup_printf("%s (%d s)", request->progress ?: "waiting",
						(int)(age / G_TIME_SPAN_SECOND));
	request->is_shown |= terminal_show_progress(terminal, text);
}

static void look_at(const GPtrArray *watched)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; i < watched->len; i++) {
		struct fuse_request *request = watched->pdata[i];
		int64_t age = g_get_monotonic_time() - request->arrived;

		g_mutex_lock(&request->lock);
		release_if_stopped(request);
		g_mutex_unlock(&request->lock);
		if (age >= TIME_WITHOUT_PROGRESS && !request->is_released)
			show(request, age, taken);
	}
}

/* Returns references to those that somebody still waits for, or NULL at the end. */
static GPtrArray *await_next_look(struct requests *requests)
{
	HOLD_MUTEX(requests);

	requests->is_asleep = !requests->watched.length;
	while (requests->is_asleep && !requests->stops)
		g_cond_wait(&requests->awakened, &requests->lock);

	int64_t due = g_get_monotonic_time() + TIME_BETWEEN_LOOKS;
	while (!requests->stops && g_cond_wait_until(&requests->awakened, &requests->lock, due))
		continue;
	if (requests->stops)
		return NULL;

	GPtrArray *watched = g_ptr_array_new_with_free_func((GDestroyNotify)request_unref);
	for (const GList *link = requests->watched.head; link; link = link->next) {
		struct fuse_request *request = link->data;

		if (!request->is_released && request->message->opcode != FUSE_RELEASE)
			g_ptr_array_add(watched, g_atomic_rc_box_acquire(request));
	}
	return watched;
}

static gpointer watch(gpointer requests)
{
	for (GPtrArray *watched; (watched = await_next_look(requests)); g_ptr_array_unref(watched))
		look_at(watched);
	return NULL;
}

struct requests *requests_start(struct tree *tree)
{
	struct requests *requests = g_new0(struct requests, 1);

	requests->tree = tree;
	g_mutex_init(&requests->lock);
	g_cond_init(&requests->awakened);
	g_cond_init(&requests->ended);
	requests->watcher = g_thread_new(DAEMON_COMM, watch, requests);
	return requests;
}

void requests_stop(struct requests *requests)
{
	g_mutex_lock(&requests->lock);
	requests->stops = true;
	g_cond_signal(&requests->awakened);
	g_mutex_unlock(&requests->lock);
	g_thread_join(requests->watcher);
	g_cond_clear(&requests->ended);
	g_cond_clear(&requests->awakened);
	g_mutex_clear(&requests->lock);
	g_free(requests);
}

struct fuse_request *requests_add(struct requests *requests, const struct fuse_in_header *message,
				  bool may_take_long)
{
	struct fuse_request *request = g_atomic_rc_box_new(struct fuse_request);

	*request = (struct fuse_request){
		.work = {.report = on_report, .commit = on_commit, .conclude = on_conclude},
		.requests = requests,
		.message = g_memdup2(message, message->len),
	};
	g_mutex_init(&request->lock);
	if (!may_take_long)
		return request;
	request->arrived = g_get_monotonic_time();
	request->link.data = request;

	HOLD_MUTEX(requests);
	g_queue_push_tail_link(&requests->watched, &request->link);
	if (requests->is_asleep)
		g_cond_signal(&requests->awakened);
	requests->is_asleep = false;
	return request;
}

/* Whether an earlier request on the same open file is still cleaning up. Needs the lock. */
static bool follows_released(const struct requests *requests, const struct fuse_in_header *message)
{
	uint64_t handle = handle_of(message);

	for (const GList *link = requests->watched.head; handle && link; link = link->next) {
		const struct fuse_request *earlier = link->data;

		if (earlier->message == message)
			break;
		if (earlier->is_released && handle_of(earlier->message) == handle)
			return true;
	}
	return false;
}

static bool note_signal(struct requests *requests, uint64_t unique)
{
	for (const GList *link = requests->watched.head; link; link = link->next) {
		struct fuse_request *request = link->data;

		if (request->message->unique == unique) {
			request->has_signal = true;
			return true;
		}
	}
	return false;
}

/* A caller that has been let go closes its file next, and must not be held up again there. */
bool requests_intercept(struct requests *requests, const struct fuse_in_header *message)
{
	if (message->opcode != FUSE_INTERRUPT && message->opcode != FUSE_FLUSH)
		return false;

	HOLD_MUTEX(requests);
	if (message->opcode == FUSE_INTERRUPT)
		return note_signal(requests,
				   ((const struct fuse_interrupt_in *)(message + 1))->unique);
	return follows_released(requests, message) && request_fail(requests->tree, message, 0);
}

/* This also keeps the handle from being freed under the earlier request. */
static void await_turn(const struct fuse_request *request)
{
	struct requests *requests = request->requests;

	if (!handle_of(request->message))
		return;

	HOLD_MUTEX(requests);
	while (follows_released(requests, request->message))
		g_cond_wait(&requests->ended, &requests->lock);
}

static void stop_watching(struct fuse_request *request)
{
	struct requests *requests = request->requests;

	on_conclude(&request->work);
	g_clear_pointer(&request->node, node_drop);

	HOLD_MUTEX(requests);
	g_queue_unlink(&requests->watched, &request->link);
	if (request->is_released)
		g_cond_broadcast(&requests->ended);
}

void request_serve(struct fuse_request *request)
{
	struct fuse_buf buffer = {.size = request->message->len, .mem = request->message};
	bool is_watched = request->link.data;

	if (is_watched)
		await_turn(request);
	work_switch(is_watched ? &request->work : NULL);
	/* An open setting must learn that a write has failed, or its close would reset it. */
	if (!request->is_released || handle_of(request->message))
		fuse_session_process_buf(request->requests->tree->session, &buffer);
	work_switch(NULL);
	if (is_watched)
		stop_watching(request);
	request_unref(request);
}
