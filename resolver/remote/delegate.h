/*
 * A resolver with a delegate parses no ELF, DWARF or BTF. It puts each such piece of work as a
 * question, which the delegate takes to a resolver in another process.
 */
#pragma once

#include "resolver/common/progress.h"

#include <glib.h>
#include <stdbool.h>

struct question {
	GBytes *bytes;
	int file; /* the program, and the folder that its paths are within; each may be -1 */
	int root;
	const char *subject; /* the file, for messages */
	bool is_on_kernel;
	bool is_hurried;       /* the streams wait for it */
	bool suits_any_parser; /* nothing that one has loaded is of use to it */
	unsigned *home;	       /* one for each target, at first 0, and the delegate's to use */

	/* Takes what resolver_answer gave; false if that makes no sense. Another may then follow.
	 */
	bool (*take)(struct question *question, GBytes *answer);
};

struct delegate {
	/* Returns once the question has taken an answer, or refuses. Called from any thread. */
	bool (*ask)(struct delegate *delegate, struct question *question, GError **error);
	const struct progress *progress; /* of each resolver that answers */
	unsigned resolver_count;
};
