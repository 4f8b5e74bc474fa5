/*
 * What passes over a child's socket. The daemon sends a greeting, and then one question at a time.
 * Before it answers, a parser may have the daemon write to a cache (resolver/symbol/dwarf/cache.h).
 */
#pragma once

#include "fs/parser/rights.h"
#include "resolver/common/options.h"
#include "resolver/remote/wire.h"

#include <sys/socket.h>

enum message_kind {
	MESSAGE_PLAIN,	    /* a greeting, a question, an answer, or part of such a request */
	MESSAGE_SAVE_INDEX, /* a path; the index follows, and then an empty message comes back */
	MESSAGE_DOWNLOAD,   /* a build id; a path comes back, which may be empty */
};

/* The bytes follow. A question's header carries its descriptors, the program's and then its root's.
 */
struct message_header {
	size_t kind;
	size_t size;
};

/* A message as a new string. */
static inline char *message_text(GBytes *message)
{
	return g_strndup(g_bytes_get_data(message, NULL) ?: "", g_bytes_get_size(message));
}

#define MOST_DESCRIPTORS 2

union descriptor_room {
	struct cmsghdr aligned;
	char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
};

struct greeting {
	struct resolver_options options; /* when read, its strings are the reader's to free */
	int board;			 /* a descriptor of the daemon's */
	unsigned number;
	enum duty duty;
};

static inline void wire_greeting(struct wire *wire, struct greeting *greeting)
{
	struct resolver_options *options = &greeting->options;

	wire_text(wire, (char **)&options->vmlinux);
	wire_text(wire, (char **)&options->debugdir);
	wire_text(wire, (char **)&options->srcdir);
	wire_text(wire, (char **)&options->cachedir);
	wire_text(wire, (char **)&options->tracefs);
	wire_text(wire, (char **)&options->debugfs);
	wire_plain(wire, options->max_sites);
	wire_flag(wire, &options->has_kprobes);
	wire_flag(wire, &options->uretprobes_kill);
	wire_plain(wire, greeting->board);
	wire_plain(wire, greeting->number);
	wire_plain(wire, greeting->duty);
}
