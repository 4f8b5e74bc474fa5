/* The command line. */
#pragma once

#include "fs/engine/engine.h"
#include "fs/probe/state/limits.h"

enum action {
	ACTION_MOUNT,
	ACTION_CHECK,
	ACTION_HELP,
	ACTION_VERSION,
};

struct options {
	enum action action;
	bool in_foreground;
	bool explains;
	char *mountpoint; /* as typed */
	char *vmlinux;	  /* these four are absolute, or NULL */
	char *debugdir;
	char *srcdir;
	char *cachedir;
	struct limits limits;
};

bool options_parse(struct options *options, int count, char **arguments, GError **error);
void options_clear(struct options *options);

/* Borrows the strings of both. */
struct resolver_options options_for_resolver(const struct options *options,
					     const struct engine *engine);

extern const char options_help[];
