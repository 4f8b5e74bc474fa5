/* The first message to a parser. Every message is its size, as a size_t, and then its bytes. */
#pragma once

#include "resolver/remote/wire.h"

struct greeting {
	struct resolver_options options; /* when read, its strings are the reader's to free */
	int board;			 /* a descriptor of the daemon's */
	unsigned number;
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
	wire_plain(wire, greeting->board);
	wire_plain(wire, greeting->number);
}
