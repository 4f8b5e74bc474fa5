/*
 * libelf, libdw and libbpf can crash or loop on a damaged file, and anybody can hand probefs a
 * file. So they run in child processes, the parsers. This starts and ends one.
 *
 * A parser has one thread and a resolver, and answers one question at a time, so whatever goes
 * wrong in it is the doing of that question's file. It may only read. With debuginfod each has a
 * downloader beside it, which is started and watched as a parser is.
 *
 * Probes leave out the hits of a parser's pid. So one that has died is left unreaped, which keeps
 * its pid from any other process, until its successor starts.
 */
#pragma once

#include "fs/parser/rights.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"
#include "resolver/remote/delegate.h"
#include "resolver/resolver.h"

#include <sys/wait.h>

struct parser_limits {
	size_t seconds; /* without progress */
	size_t memory;
};

/* What the parsers of a mount have in common. */
struct parser_setup {
	struct resolver_options options;
	struct parser_limits limits;
	int board;	/* a file that holds each one's struct progress */
	int is_closing; /* atomic */
};

struct parser {
	struct parser_setup *setup;
	struct progress *progress;
	unsigned number;	   /* its place on the board */
	pid_t pid;		   /* atomic; 0 before the first start */
	volatile pid_t *published; /* the copy of that which probes see */
	int socket;		   /* -1 unless it is running */
	int restarts;		   /* atomic */
	int sharers;		   /* atomic; askers who wait for it to load what it is loading */
	enum duty duty;
	struct parser *downloader; /* runs its downloads, and only its own; or NULL */
};

/* The first start must come before the daemon has a second thread. */
bool parser_start(struct parser *parser, GError **error);

/* Returns how it ended, which may have been before. */
siginfo_t parser_kill(struct parser *parser);

/* Tells it to end; then waits for that. */
void parser_dismiss(struct parser *parser);
void parser_reap(struct parser *parser);
