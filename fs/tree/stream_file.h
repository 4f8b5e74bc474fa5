/* An open stream of events: `events`, `log`, their .json forms, or a probe that is one file. */
#pragma once

#include "fs/tree/handle.h"

enum stream_flags {
	STREAM_JSON = ENCODING_JSON,
	STREAM_ENDS = 2,      /* gives end-of-file where it would wait */
	STREAM_SETS_ARGS = 4, /* on being written to */
	STREAM_OWNS_PROBE = 8,
};

/* With `probe` NULL, the stream of all probes. `open_flags` are open(2)'s. */
struct handle *stream_file_open(struct node *node, struct probe *probe, enum stream_flags flags,
				int open_flags, GError **error);

struct probe *stream_file_probe(const struct handle *handle);

/* The size and time of that stream, with all that has happened so far. */
void stream_file_measure(struct tree *tree, struct probe *probe, enum encoding encoding,
			 struct stat *about);

/* Answers the reads and polls that can now be answered. Needs the lock. */
void stream_files_wake(struct journal *journal);
