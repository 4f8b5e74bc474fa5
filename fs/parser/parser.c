#include "fs/parser/parser.h"

#include "fs/parser/child.h"
#include "fs/parser/protocol.h"

#include <linux/sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Only one that is stuck in a filesystem takes longer. */
#define LONGEST_DEATH_MS 5000
#define EXIT_NOT_STARTED 127

static bool await_death(const struct parser *parser, int flags, siginfo_t *death)
{
	for (int waited = 0; waited < LONGEST_DEATH_MS; waited++) {
		*death = (siginfo_t){0};
		if (waitid(P_PID, parser->pid, death, WEXITED | WNOHANG | flags) < 0 ||
		    death->si_pid)
			return true;
		g_usleep(1000);
	}
	return false;
}

/* The kernel publishes the child's pid before the child has run. */
static pid_t fork_successor(const struct parser *parser)
{
	*parser->published = 0;
	waitpid(parser->pid, NULL, WNOHANG);
	return (pid_t)syscall(SYS_clone, CLONE_PARENT_SETTID | SIGCHLD, NULL, parser->published,
			      NULL, NULL);
}

/*
 * A copy of a daemon with threads may hold any lock, so it makes bare system calls until it has
 * run the program afresh. /proc/self/exe is this very program even if its path has a new one.
 */
static G_NORETURN void become_parser(const struct parser_setup *setup, int socket, pid_t daemon,
				     bool is_first)
{
	static char *const arguments[] = {PARSER_COMM, NULL};

	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == daemon && syscall(SYS_dup3, socket, STDIN_FILENO, 0) == 0) {
		if (is_first)
			exit(parser_main(setup->options.limits));
		syscall(SYS_execve, "/proc/self/exe", arguments, environ);
	}
	for (;;)
		syscall(SYS_exit_group, EXIT_NOT_STARTED);
}

/* It waits in the socket, so that a child drops its rights at once, asked or not. */
static bool greet(const struct parser *parser, int socket)
{
	const struct parser_setup *setup = parser->setup;
	struct greeting greeting = {setup->options, setup->board, parser->number, parser->duty};
	g_autoptr(GByteArray) message = g_byte_array_new();

	wire_greeting(&(struct wire){.out = message}, &greeting);

	struct message_header header = {MESSAGE_PLAIN, message->len};
	g_byte_array_prepend(message, (guint8 *)&header, sizeof(header));
	return send(socket, message->data, message->len, MSG_DONTWAIT) == message->len;
}

bool parser_start(struct parser *parser, GError **error)
{
	pid_t daemon = getpid();
	bool is_first = !parser->pid;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return refuse_from_kernel(error, errno, "start a parser");

	owned_fd ours = ends[0];
	owned_fd theirs = ends[1];
	if (!greet(parser, ours))
		return refuse_from_kernel(error, errno, "start a parser");

	pid_t child = is_first ? fork() : fork_successor(parser);
	if (child == 0)
		become_parser(parser->setup, theirs, daemon, is_first);
	if (child < 0)
		return refuse_from_kernel(error, errno, "start a parser");
	g_atomic_int_set(&parser->pid, child);
	g_atomic_int_add(&parser->restarts, !is_first);
	parser->socket = g_steal_fd(&ours);
	return true;
}

siginfo_t parser_kill(struct parser *parser)
{
	siginfo_t death;

	kill(parser->pid, SIGKILL);
	parser_dismiss(parser);
	await_death(parser, WNOWAIT, &death);
	*parser->progress = (struct progress){0};
	return death;
}

void parser_dismiss(struct parser *parser)
{
	owned_close(&parser->socket);
	parser->socket = -1;
}

void parser_reap(struct parser *parser)
{
	siginfo_t death;

	if (parser->pid && !await_death(parser, 0, &death))
		kill(parser->pid, SIGKILL);
}
