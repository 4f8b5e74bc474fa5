#include "fs/engine/common/supervisor_call.h"

#include "fs/engine/common/perf_open.h"
#include "fs/system/work.h"

#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

/*
 * Closing an event that has a program waits for a grace period of RCU Tasks Trace, which several
 * can share. The rest of the work is done under one mutex, so to close more at once gains nothing.
 */
#define MOST_CLOSED_AT_ONCE 4

enum call_kind {
	CALL_HOLD, /* the descriptor that comes with it, if any, until the next call */
	CALL_OPEN,
	CALL_CLOSE, /* comes with a socket, on which an event waits; both are closed in turn */
};

struct call_request {
	enum call_kind kind;
	struct perf_event_attr event;
	pid_t thread;
	int cpu;
};

union enclosure {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static bool send_with(int socket, struct iovec bytes, int descriptor)
{
	union enclosure enclosure = {0};
	struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};

	if (descriptor >= 0) {
		enclosure.header.cmsg_len = CMSG_LEN(sizeof(descriptor));
		enclosure.header.cmsg_level = SOL_SOCKET;
		enclosure.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&enclosure.header), &descriptor, sizeof(descriptor));
		message.msg_control = &enclosure;
		message.msg_controllen = sizeof(enclosure);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

/* `descriptor` is -1 if none came, or if this process may open no more. */
static bool receive_with(int socket, struct iovec bytes, int *descriptor)
{
	union enclosure enclosure = {0};
	struct msghdr message = {.msg_iov = &bytes,
				 .msg_iovlen = 1,
				 .msg_control = &enclosure,
				 .msg_controllen = sizeof(enclosure)};

	*descriptor = -1;
	if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) <= 0)
		return false;
	if (enclosure.header.cmsg_type == SCM_RIGHTS)
		memcpy(descriptor, CMSG_DATA(&enclosure.header), sizeof(*descriptor));
	return true;
}

static _Atomic unsigned closers; /* threads */

/* The work is done by whoever closes the last copy. */
static void close_enclosed(int socket)
{
	char byte;
	int event;

	receive_with(socket, (struct iovec){&byte, sizeof(byte)}, &event);
	owned_close(&event);
	close(socket);
}

static void *run_closer(void *socket)
{
	close_enclosed(GPOINTER_TO_INT(socket));
	closers--;
	return NULL;
}

static void start_closer(int socket)
{
	pthread_t thread;

	closers++;
	if (pthread_create(&thread, NULL, run_closer, GINT_TO_POINTER(socket)) == 0)
		pthread_detach(thread);
	else
		run_closer(GINT_TO_POINTER(socket));
}

void supervisor_finish(void)
{
	while (closers)
		g_usleep(G_TIME_SPAN_MILLISECOND);
}

/* Returns an errno or 0. */
static int perform(struct call_request *request, int *opened)
{
	*opened = -1;
	if (request->kind != CALL_OPEN)
		return 0;
	*opened = perf_open(&request->event, request->thread, request->cpu, 0);
	return *opened < 0 ? errno : 0;
}

bool supervisor_serve(int socket, int *held)
{
	struct call_request request;
	owned_fd given = -1;
	int opened;

	if (!receive_with(socket, (struct iovec){&request, sizeof(request)}, &given))
		return false;
	owned_close(held);
	if (request.kind == CALL_CLOSE && given >= 0)
		start_closer(g_steal_fd(&given));

	int code = perform(&request, &opened);
	*held = request.kind == CALL_OPEN ? opened : g_steal_fd(&given);
	return send_with(socket, (struct iovec){&code, sizeof(code)}, opened);
}

/* As `perform`. Hold the lock. */
static int ask(struct supervisor_link *supervisor, struct call_request *request, int given,
	       int *opened)
{
	int code;

	if (send_with(supervisor->socket, (struct iovec){request, sizeof(*request)}, given) &&
	    receive_with(supervisor->socket, (struct iovec){&code, sizeof(code)}, opened))
		return code;
	return perform(request, opened);
}

/* The supervisor lets go of what it holds, and holds `descriptor` if that is one. */
static void hand_over(struct supervisor_link *supervisor, int descriptor)
{
	int none;

	ask(supervisor, &(struct call_request){.kind = CALL_HOLD}, descriptor, &none);
}

/* It comes before a lease's lock, so that nobody holds that while waiting for a turn here. */
static GMutexLocker *begin_piece(struct supervisor_link *supervisor)
{
	batches_give_way(supervisor->tracefs->batches);
	return g_mutex_locker_new(&supervisor->lock);
}

static int ask_for_event(struct supervisor_link *supervisor, struct lease *lease, GArray *events,
			 struct call_request *request)
{
	g_autoptr(GMutexLocker) locker = begin_piece(supervisor);
	HOLD_LEASE(lease);
	int opened;

	if (lease_is_broken(lease))
		return ETXTBSY;

	int code = ask(supervisor, request, -1, &opened);
	/* The supervisor's copy would keep the breakpoints in when the lease is broken. */
	if (!code && (opened < 0 || lease))
		hand_over(supervisor, -1);
	if (opened < 0)
		return code ?: EMFILE;
	g_array_append_val(events, opened);
	return 0;
}

int supervisor_add_event(struct supervisor_link *supervisor, struct lease *lease, GArray *events,
			 const struct perf_event_attr *event, pid_t thread, int cpu)
{
	struct call_request request = {CALL_OPEN, *event, thread, cpu};

	errno = ask_for_event(supervisor, lease, events, &request);
	return errno ? -1 : g_array_index(events, int, events->len - 1);
}

/*
 * Returns a socket that ends once the event is closed, or -1 if it is closed already. Should the
 * supervisor have gone, the event goes with the other end. Hold the lock.
 */
static int begin_to_close(struct supervisor_link *supervisor, int event)
{
	int ends[2] = {-1, -1};
	int none;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 &&
	    send_with(ends[0], (struct iovec){&(char){0}, 1}, event)) {
		close(event);
		ask(supervisor, &(struct call_request){.kind = CALL_CLOSE}, ends[1], &none);
		close(ends[1]);
		return ends[0];
	}
	owned_close(&ends[0]);
	owned_close(&ends[1]);
	hand_over(supervisor, event);
	close(event);
	hand_over(supervisor, -1);
	return -1;
}

static void await_end(int socket)
{
	while (socket >= 0 && read(socket, &(char){0}, 1) < 0 && errno == EINTR)
		continue;
	owned_close(&socket);
}

void supervisor_close_events(struct supervisor_link *supervisor, struct lease *lease,
			     GArray *events)
{
	for (unsigned total = events->len; events->len;) {
		work_report("detaching BPF programs: %u%%", (total - events->len) * 100 / total);

		GMutexLocker *locker = begin_piece(supervisor);
		HOLD_LEASE(lease);
		unsigned count = MIN(events->len, MOST_CLOSED_AT_ONCE);
		int sockets[MOST_CLOSED_AT_ONCE];

		for (unsigned i = 0; i < count; i++)
			sockets[i] = begin_to_close(
				supervisor, g_array_index(events, int, events->len - 1 - i));
		g_array_set_size(events, events->len - count);
		g_mutex_locker_free(locker);
		for (unsigned i = 0; i < count; i++)
			await_end(sockets[i]);
	}
}
