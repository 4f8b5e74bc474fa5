/*
 * Making a probe can take a minute, and a look-up can hang on a dead filesystem. libfuse's own loop
 * would give such requests all its threads. So one thread takes FUSE's requests, and sorts them by
 * what they may wait for into lanes, each with a fixed number of threads.
 */
#include "fs/daemon/server.h"

#include "fs/daemon/requests.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"
#include "fs/tree/core/eviction.h"
#include "fs/tree/operations.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

enum lane_kind {
	LANE_STREAMS, /* one thread, so that an interrupt cannot overtake its read */
	LANE_LOOKUPS, /* may wait on files and on the resolver */
	LANE_CHANGES, /* may wait on the kernel too */
	LANES,
};

static const int lane_widths[LANES] = {1, 12, 12};

struct lane {
	GAsyncQueue *requests; /* struct fuse_request; the lane itself ends a thread */
	GPtrArray *threads;
};

struct server {
	struct tree *tree;
	struct engine *engine;
	struct probe_threads *probe_threads;
	int stop;
	struct requests *requests;
	struct lane lanes[LANES];
	GThread *dispatcher;
	GThread *evictor;
};

static enum lane_kind lane_for(const struct fuse_in_header *request)
{
	if (operation_may_change_setting(request))
		return LANE_CHANGES;
	switch (request->opcode) {
	case FUSE_FLUSH:
	case FUSE_READ:
	case FUSE_POLL:
	case FUSE_INTERRUPT:
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
		return LANE_STREAMS;
	case FUSE_MKDIR:
	case FUSE_CREATE:
	case FUSE_RMDIR:
	case FUSE_UNLINK:
	case FUSE_WRITE:
		return LANE_CHANGES;
	default:
		return LANE_LOOKUPS;
	}
}

static gpointer serve_lane(gpointer data)
{
	struct lane *lane = data;

	for (gpointer request; (request = g_async_queue_pop(lane->requests)) != lane;)
		request_serve(request);
	return NULL;
}

/* What has no caller to answer to is watched only if it must wait its turn on an open file. */
static bool may_take_long(const struct fuse_in_header *request, enum lane_kind lane)
{
	switch (request->opcode) {
	case FUSE_LOOKUP:
	case FUSE_READLINK:
	case FUSE_OPEN:
	case FUSE_OPENDIR:
	case FUSE_RELEASE:
		return true;
	default:
		return lane == LANE_CHANGES;
	}
}

static void enqueue(struct server *server, const struct fuse_in_header *request)
{
	enum lane_kind lane = lane_for(request);

	g_async_queue_push(server->lanes[lane].requests,
			   requests_add(server->requests, request, may_take_long(request, lane)));
}

/*
 * A symlink, or a path in debug information, can lead a thread of the daemon or a parser into its
 * own mount. It may hold what the answer would need, so it is turned away here, without any lock.
 */
static bool turn_away_own(const struct server *server, const struct fuse_in_header *request)
{
	if (!engine_owns_thread(server->engine, (pid_t)request->pid) ||
	    request->opcode == FUSE_INIT)
		return false;
	request_fail(server->tree, request, EDEADLK);
	return true;
}

static gpointer dispatch(gpointer data)
{
	struct server *server = data;
	struct fuse_session *session = server->tree->session;
	struct pollfd waits[] = {{fuse_session_fd(session), POLLIN, 0}, {server->stop, POLLIN, 0}};
	struct fuse_buf buffer = {0};

	while (poll(waits, G_N_ELEMENTS(waits), -1) < 0 || !waits[1].revents) {
		int size = fuse_session_receive_buf(session, &buffer);
		const struct fuse_in_header *request = buffer.mem;

		if (size == -EAGAIN || size == -EINTR)
			continue;
		if (size <= 0) {
			kill(getpid(), SIGTERM);
			break;
		}
		if (turn_away_own(server, request) || requests_intercept(server->requests, request))
			continue;
		if (request->opcode == FUSE_READDIR) /* needs no lock, and comes by the hundred */
			fuse_session_process_buf(
				session, &(struct fuse_buf){.size = size, .mem = buffer.mem});
		else
			enqueue(server, request);
	}
	free(buffer.mem);
	return NULL;
}

static gpointer evict(gpointer tree)
{
	eviction_run(tree);
	return NULL;
}

static void lane_start(struct lane *lane, int width)
{
	*lane = (struct lane){g_async_queue_new(), g_ptr_array_new()};
	for (int i = 0; i < width; i++)
		g_ptr_array_add(lane->threads, g_thread_new(DAEMON_COMM, serve_lane, lane));
}

static void lane_stop(struct lane *lane)
{
	for (unsigned i = 0; i < lane->threads->len; i++)
		g_async_queue_push(lane->requests, lane);
	for (unsigned i = 0; i < lane->threads->len; i++)
		g_thread_join(lane->threads->pdata[i]);
	g_ptr_array_unref(lane->threads);
	g_async_queue_unref(lane->requests);
}

struct server *server_start(struct tree *tree, struct engine *engine,
			    struct probe_threads *probe_threads, GError **error)
{
	owned_fd stop = eventfd(0, EFD_CLOEXEC);

	if (stop < 0 || fcntl(fuse_session_fd(tree->session), F_SETFL, O_NONBLOCK) < 0) {
		refuse_from_kernel(error, errno, "wait for requests");
		return NULL;
	}
	if (!engine_start(engine, parser_pool_size(tree->parsers), error))
		return NULL;
	parser_pool_publish(tree->parsers, engine_parser_pids(engine));

	struct server *server = g_new(struct server, 1);
	*server = (struct server){tree, engine, probe_threads, .stop = g_steal_fd(&stop)};
	server->requests = requests_start(tree);
	for (enum lane_kind kind = 0; kind < LANES; kind++)
		lane_start(&server->lanes[kind], lane_widths[kind]);
	probe_threads_start(probe_threads);
	server->evictor = g_thread_new(DAEMON_COMM, evict, tree);
	server->dispatcher = g_thread_new(DAEMON_COMM, dispatch, server);
	return server;
}

void server_stop(struct server *server)
{
	/* It may be waiting for a folder that a request holds, so it goes first. */
	eviction_stop(server->tree);
	g_thread_join(server->evictor);
	eventfd_write(server->stop, 1);
	g_thread_join(server->dispatcher);
	for (enum lane_kind kind = 0; kind < LANES; kind++)
		lane_stop(&server->lanes[kind]);
	requests_stop(server->requests);
	probe_threads_stop(server->probe_threads);
	engine_stop(server->engine);
	close(server->stop);
	g_free(server);
}
