/* How a resolver has been set up. */
#pragma once

#include "resolver/common/progress.h"

#include <glib.h>
#include <stdbool.h>

struct delegate;
struct engine_limits;
struct target;

struct resolver_options {
	const char *vmlinux;  /* these three are the mount options, or NULL */
	const char *debugdir; /* a line for each folder */
	const char *srcdir;
	const char *cachedir; /* NULL for no cache */
	const char *tracefs;  /* where these two can be read; debugfs may be NULL */
	const char *debugfs;
	unsigned max_sites; /* a plan that would pass this is refused early, with ENOSPC */
	int kcore;	    /* /proc/kcore, borrowed; or minus the errno of opening it, or 0 */
	bool has_kprobes;
	bool uretprobes_kill;		    /* a program under seccomp, on this kernel */
	const struct engine_limits *limits; /* these three are borrowed, or NULL */
	struct delegate *delegate;
	struct progress *progress; /* where to show its own; in a resolver's own copy, never NULL */

	/* In a resolver's own copy: resolver_kernel, for the whole kernel. */
	struct target *(*kernel_target)(const struct resolver_options *options, GError **error);
};
