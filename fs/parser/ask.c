#include "fs/parser/ask.h"

#include "fs/parser/protocol.h"
#include "fs/system/work.h"
#include "resolver/common/name.h"
#include "resolver/symbol/dwarf/cache.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define HURRIED_SECONDS 10

/* The kernel holds back a second look-up in a folder until the first has its answer. */
#define LOOKS_FOR_SHARERS 5

/* libdebuginfod calls back at least once a second. */
#define LONGEST_CANCELLING_MS 3000

enum fault {
	FAULT_NONE,
	FAULT_DEATH,
	FAULT_MEMORY,
	FAULT_TIME,
	FAULT_NONSENSE,
	FAULT_CLOSING,
	FAULT_UNWANTED,
	FAULT_DOWNLOAD, /* its downloader has been blamed */
};

struct parser_watch {
	struct parser *parser;
	const struct parser *asked; /* that, or the one whose downloader it is */
	struct question *question;
	GError **error;
	size_t seconds;
	size_t looks; /* counted, since a clock would run on while the daemon is stopped */
	unsigned unwanted_looks;
	int64_t next_look;
	int steps;
	enum fault fault;
};

/* Resident, and not a file's. */
static size_t memory_of(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
	g_autofree char *text = NULL;
	char *rest = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;

	if (!rest)
		return 0;

	size_t resident = strtoull(rest, &rest, 10);
	return (resident - strtoull(rest, NULL, 10)) * getpagesize();
}

static void report_download(const struct progress *progress, const char *subject)
{
	uint64_t size = progress->total;
	g_autofree char *done = g_format_size(progress->done);
	g_autofree char *total = g_format_size(size);

	work_report("downloading DWARF for %s: %s%s%s", subject, done, size ? " of " : "",
		    size ? total : "");
}

void parser_report(const struct parser *parser, const char *subject)
{
	static const char *const stages[] = {
		[STAGE_SCANNING] = "scanning functions for calls",
		[STAGE_FINDING] = "examining functions",
		[STAGE_BINDING] = "finding the values at sites",
	};
	const struct progress *progress = parser->progress;
	unsigned stage = g_atomic_int_get(&progress->stage);
	g_autofree char *indexed = g_strndup(progress->indexing, PATH_MAX);
	int percent = g_atomic_int_get(&progress->percent);

	if (parser->downloader && parser->downloader->progress->stage == STAGE_DOWNLOADING)
		report_download(parser->downloader->progress, subject);
	else if (*indexed)
		work_report("indexing %s: %d%%", indexed, CLAMP(percent, 0, 100));
	else if (stage < G_N_ELEMENTS(stages) && stages[stage])
		work_report("%s: %u of %u", stages[stage], (unsigned)progress->done,
			    (unsigned)progress->total);
	else
		work_report("reading %s", subject);
}

/* Others can use the files that it loads, but not the plan that it makes of them. */
static bool is_wanted(const struct parser_watch *watch)
{
	int stage = g_atomic_int_get(&watch->asked->progress->stage);
	bool is_planning = stage == STAGE_FINDING || stage == STAGE_BINDING;

	return !work_is_interrupted() || watch->question->is_hurried ||
	       (g_atomic_int_get(&watch->asked->sharers) && !is_planning);
}

static enum fault look(struct parser_watch *watch)
{
	const struct parser *parser = watch->parser;
	int steps = g_atomic_int_get(&parser->progress->steps);

	if (steps != watch->steps && !watch->question->is_hurried)
		watch->looks = 0;
	watch->steps = steps;
	watch->next_look = g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND;
	if (g_atomic_int_get(&parser->setup->is_closing))
		return FAULT_CLOSING;
	parser_report(watch->asked, watch->question->subject);
	watch->unwanted_looks = is_wanted(watch) ? 0 : watch->unwanted_looks + 1;
	if (watch->unwanted_looks > LOOKS_FOR_SHARERS)
		return FAULT_UNWANTED;
	if (memory_of(parser->pid) > parser->setup->limits.memory)
		return FAULT_MEMORY;
	return ++watch->looks >= watch->seconds * LOOKS_A_SECOND ? FAULT_TIME : FAULT_NONE;
}

/* Also looks at a parser that keeps the socket busy, or sends its answer drop by drop. */
static bool transfer(struct parser_watch *watch, short direction, char *bytes, size_t size)
{
	struct pollfd ready = {.fd = watch->parser->socket, .events = direction};

	while (size && !watch->fault) {
		ssize_t moved = direction == POLLOUT
					? send(ready.fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
					: recv(ready.fd, bytes, size, MSG_DONTWAIT);

		if (moved > 0) {
			bytes += moved;
			size -= moved;
		} else if (moved == 0 || errno != EAGAIN) {
			watch->fault = FAULT_DEATH;
		} else {
			poll(&ready, 1, 1000 / LOOKS_A_SECOND);
		}
		if (!watch->fault && g_get_monotonic_time() >= watch->next_look)
			watch->fault = look(watch);
	}
	return !watch->fault;
}

/* They ride on the first byte, for which the socket of a parser that behaves has room. */
static size_t send_descriptors(struct parser_watch *watch, void *bytes, size_t size)
{
	const struct question *question = watch->question;
	const int descriptors[MOST_DESCRIPTORS] = {question->file, question->root};
	size_t length = (question->root < 0 ? 1 : 2) * sizeof(int);
	union descriptor_room room = {0};
	struct msghdr message = {
		.msg_iov = &(struct iovec){bytes, size},
		.msg_iovlen = 1,
		.msg_control = &room,
		.msg_controllen = CMSG_SPACE(length),
	};

	room.aligned = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(length), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	memcpy(room.bytes + CMSG_LEN(0), descriptors, length);

	ssize_t sent = sendmsg(watch->parser->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent <= 0)
		watch->fault = FAULT_DEATH;
	return MAX(sent, 0);
}

/* In one piece, so that the parser wakes once. */
static void send_message(struct parser_watch *watch, GBytes *message, bool with_descriptors)
{
	struct message_header header = {MESSAGE_PLAIN, g_bytes_get_size(message)};
	size_t size = sizeof(header) + header.size;
	g_autofree char *whole = g_malloc(size);

	memcpy(mempcpy(whole, &header, sizeof(header)), g_bytes_get_data(message, NULL) ?: "",
	       header.size);

	size_t sent = with_descriptors ? send_descriptors(watch, whole, size) : 0;
	transfer(watch, POLLOUT, whole + sent, size - sent);
}

static GBytes *receive_message(struct parser_watch *watch, size_t *kind)
{
	struct message_header header;

	if (!transfer(watch, POLLIN, (char *)&header, sizeof(header)))
		return NULL;

	size_t most = header.kind == MESSAGE_PLAIN ? watch->parser->setup->limits.memory : PATH_MAX;
	g_autofree char *bytes = header.size <= most ? g_try_malloc(MAX(header.size, 1)) : NULL;

	if (!bytes)
		watch->fault = header.kind == MESSAGE_PLAIN ? FAULT_MEMORY : FAULT_NONSENSE;
	*kind = header.kind;
	return transfer(watch, POLLIN, bytes, header.size)
		       ? g_bytes_new_take(g_steal_pointer(&bytes), header.size)
		       : NULL;
}

static GBytes *save_index(struct parser_watch *watch, GBytes *request)
{
	g_autofree char *path = message_text(request);
	size_t kind;
	g_autoptr(GBytes) index = is_index_cache_path(path, watch->parser->setup->options.cachedir)
					  ? receive_message(watch, &kind)
					  : NULL;

	if (!index || kind != MESSAGE_PLAIN)
		return NULL;
	local_cache_writer.save_index(path, index);
	return g_bytes_new(NULL, 0);
}

struct download {
	struct question question;
	GBytes *path;
};

static bool take_path(struct question *question, GBytes *answer)
{
	if (g_bytes_get_size(answer) >= PATH_MAX)
		return false;
	((struct download *)question)->path = g_bytes_ref(answer);
	return true;
}

static bool consult(struct parser_watch *watch);

static GBytes *download(struct parser_watch *watch, GBytes *build_id)
{
	struct download download = {*watch->question, NULL};
	struct parser_watch inner = *watch;

	download.question.bytes = build_id;
	download.question.file = -1;
	download.question.take = take_path;
	inner.question = &download.question;
	inner.parser = watch->parser->downloader;
	if (inner.parser && !consult(&inner))
		watch->fault = FAULT_DOWNLOAD;
	watch->looks = inner.looks;
	return download.path;
}

static void write_to_cache(struct parser_watch *watch, size_t kind, GBytes *request)
{
	g_autoptr(GBytes) result = kind == MESSAGE_SAVE_INDEX ? save_index(watch, request)
				   : kind == MESSAGE_DOWNLOAD ? download(watch, request)
							      : NULL;

	if (result)
		send_message(watch, result, false);
	else if (!watch->fault)
		watch->fault = FAULT_NONSENSE;
}

static bool converse(struct parser_watch *watch)
{
	struct question *question = watch->question;

	send_message(watch, question->bytes, question->file >= 0);
	while (!watch->fault) {
		size_t kind;
		g_autoptr(GBytes) message = receive_message(watch, &kind);

		if (message && kind != MESSAGE_PLAIN)
			write_to_cache(watch, kind, message);
		else if (message && question->take(question, message))
			return true;
		else if (message)
			watch->fault = FAULT_NONSENSE;
	}
	return false;
}

static char *describe(const struct parser_watch *watch, const siginfo_t *death)
{
	if (watch->fault == FAULT_TIME)
		return g_strdup_printf("got nowhere for %zu s", watch->seconds);
	if (watch->fault == FAULT_MEMORY)
		return g_strdup_printf("took more than %zu MiB",
				       watch->parser->setup->limits.memory >> 20);
	if (watch->fault == FAULT_NONSENSE)
		return g_strdup("gave an answer that makes no sense");
	if (death->si_code == CLD_EXITED)
		return g_strdup_printf("ended with status %d", death->si_status);
	return g_strdup_printf("died (%s)", g_strsignal(death->si_status));
}

static void blame(const struct parser_watch *watch, const siginfo_t *death)
{
	static const char *const options[FAULT_CLOSING] = {
		[FAULT_DEATH] = "",
		[FAULT_MEMORY] = ", or mount with a larger -o parse_memory=",
		[FAULT_TIME] = ", or mount with a larger -o parse_time=",
		[FAULT_NONSENSE] = "",
	};
	g_autofree char *subject = printable_copy(watch->question->subject);
	g_autofree char *cause = describe(watch, death);
	const char *child = watch->parser->duty == DUTY_DOWNLOAD ? "downloader" : "parser";
	GError **error = watch->error;

	if (watch->fault == FAULT_DOWNLOAD)
		return;
	if (watch->fault == FAULT_UNWANTED) {
		work_may_go_on(error);
		return;
	}
	if (watch->fault == FAULT_CLOSING) {
		refuse(error, EBUSY, "probefs is shutting down; mount it again");
		return;
	}
	if (!error) /* nobody else will tell */
		g_message("the %s %s while reading %s", child, cause, subject);
	refuse(error, EIO,
	       "the %s %s while reading %s; check that file and its debug information%s", child,
	       cause, watch->question->subject, options[watch->fault]);
}

/* Killed at once, it would leave a part of the file in the cache. */
static void cancel_download(const struct parser *downloader)
{
	g_atomic_int_set(&downloader->progress->is_cancelled, true);
	poll(&(struct pollfd){.fd = downloader->socket, .events = POLLIN}, 1,
	     LONGEST_CANCELLING_MS);
}

static bool consult(struct parser_watch *watch)
{
	struct parser *parser = watch->parser;

	for (;;) {
		bool is_fresh = parser->socket < 0;

		if (is_fresh && !parser_start(parser, watch->error))
			return false;
		watch->fault = FAULT_NONE;
		watch->next_look = g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND;
		if (converse(watch))
			return true;
		if (parser->duty == DUTY_DOWNLOAD &&
		    (watch->fault == FAULT_UNWANTED || watch->fault == FAULT_CLOSING))
			cancel_download(parser);

		/* An older one may have died idle, or be spoilt by what earlier files left in it.
		 */
		siginfo_t death = parser_kill(parser);
		if (is_fresh || (watch->fault != FAULT_DEATH && watch->fault != FAULT_MEMORY &&
				 watch->fault != FAULT_NONSENSE)) {
			blame(watch, &death);
			return false;
		}
		if (!watch->question->is_hurried)
			watch->looks = 0;
	}
}

bool parser_ask(struct parser *parser, struct question *question, GError **error)
{
	size_t seconds = parser->setup->limits.seconds;

	return consult(&(struct parser_watch){
		.parser = parser,
		.asked = parser,
		.question = question,
		.error = error,
		.seconds = question->is_hurried ? MIN(seconds, HURRIED_SECONDS) : seconds,
	});
}
