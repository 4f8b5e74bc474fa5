/* One question to a parser, which is watched meanwhile for its time and its memory. */
#include "fs/parser/greeting.h"
#include "fs/parser/parser.h"
#include "resolver/name.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define LOOKS_A_SECOND 10
#define HURRIED_SECONDS 10

enum fault {
	FAULT_NONE,
	FAULT_DEATH,
	FAULT_MEMORY,
	FAULT_TIME,
	FAULT_NONSENSE,
	FAULT_CLOSING,
};

struct watch {
	struct parser *parser;
	const struct question *question;
	size_t seconds;
	size_t looks; /* counted, since a clock would run on while the daemon is stopped */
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

static enum fault look(struct watch *watch)
{
	const struct parser *parser = watch->parser;
	int steps = g_atomic_int_get(&parser->progress->steps);

	if (steps != watch->steps && !watch->question->is_hurried)
		watch->looks = 0;
	watch->steps = steps;
	watch->next_look = g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND;
	if (g_atomic_int_get(&parser->setup->is_closing))
		return FAULT_CLOSING;
	if (memory_of(parser->pid) > parser->setup->limits.memory)
		return FAULT_MEMORY;
	return ++watch->looks >= watch->seconds * LOOKS_A_SECOND ? FAULT_TIME : FAULT_NONE;
}

static bool transfer(struct watch *watch, short direction, char *bytes, size_t size)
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
		} else if (g_get_monotonic_time() >= watch->next_look) {
			watch->fault = look(watch); /* also if its answer comes drop by drop */
		} else {
			poll(&ready, 1, 1000 / LOOKS_A_SECOND);
		}
	}
	return !watch->fault;
}

/* In one piece, so that the parser wakes once. */
static void send_message(struct watch *watch, const void *bytes, size_t size)
{
	g_autofree char *whole = g_malloc(sizeof(size) + size);

	memcpy(mempcpy(whole, &size, sizeof(size)), bytes, size);
	transfer(watch, POLLOUT, whole, sizeof(size) + size);
}

static void greet(struct watch *watch)
{
	struct parser *parser = watch->parser;
	struct greeting greeting = {parser->setup->options, parser->setup->board, parser->number};
	g_autoptr(GByteArray) message = g_byte_array_new();

	wire_greeting(&(struct wire){.out = message}, &greeting);
	send_message(watch, message->data, message->len);
	parser->is_greeted = true;
}

static GBytes *converse(struct watch *watch)
{
	GBytes *question = watch->question->bytes;
	size_t size;

	if (!watch->parser->is_greeted)
		greet(watch);
	send_message(watch, g_bytes_get_data(question, NULL), g_bytes_get_size(question));
	if (!transfer(watch, POLLIN, (char *)&size, sizeof(size)))
		return NULL;

	g_autofree char *answer =
		size <= watch->parser->setup->limits.memory ? g_try_malloc(size) : NULL;
	if (!answer)
		watch->fault = FAULT_MEMORY;
	return transfer(watch, POLLIN, answer, size)
		       ? g_bytes_new_take(g_steal_pointer(&answer), size)
		       : NULL;
}

static char *describe(const struct watch *watch, const siginfo_t *death)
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

static void blame(const struct watch *watch, const siginfo_t *death, GError **error)
{
	static const char *const options[FAULT_CLOSING] = {
		[FAULT_DEATH] = "",
		[FAULT_MEMORY] = ", or mount with a larger -o parse_memory=",
		[FAULT_TIME] = ", or mount with a larger -o parse_time=",
		[FAULT_NONSENSE] = "",
	};
	g_autofree char *subject = printable_copy(watch->question->subject);
	g_autofree char *cause = describe(watch, death);

	if (watch->fault == FAULT_CLOSING) {
		refuse(error, EBUSY, "probefs is shutting down; mount it again");
		return;
	}
	if (!error) /* nobody else will tell */
		g_message("the parser %s while reading %s", cause, subject);
	refuse(error, EIO,
	       "the parser %s while reading %s; check that file and its debug information%s", cause,
	       watch->question->subject, options[watch->fault]);
}

bool parser_ask(struct parser *parser, struct question *question, GError **error)
{
	size_t seconds = parser->setup->limits.seconds;

	for (;;) {
		struct watch watch = {
			.parser = parser,
			.question = question,
			.seconds = question->is_hurried ? MIN(seconds, HURRIED_SECONDS) : seconds,
			.next_look = g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND,
		};
		bool is_fresh = parser->socket < 0;

		if (is_fresh && !parser_start(parser, error))
			return false;

		g_autoptr(GBytes) answer = converse(&watch);
		if (answer && question->take(question, answer))
			return true;
		if (answer)
			watch.fault = FAULT_NONSENSE;

		/* An older one may have died idle, or be spoilt by what earlier files left in it.
		 */
		siginfo_t death = parser_kill(parser);
		if (is_fresh || watch.fault == FAULT_TIME || watch.fault == FAULT_CLOSING) {
			blame(&watch, &death, error);
			return false;
		}
	}
}
