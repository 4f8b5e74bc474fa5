/* An open stream: `events`, `log`, their .json forms, `rate`, or a probe that is one file. */
#pragma once

#include "fs/probe/subscription.h"
#include "fs/tree/core/handle.h"

enum stream_flags {
	STREAM_JSON = ENCODING_JSON,
	STREAM_ENDS = 2,      /* gives end-of-file where it would wait */
	STREAM_SETS_ARGS = 4, /* on being written to */
	STREAM_OWNS_PROBE = 8,
	STREAM_RATE = 16,
};

/* With `probe` NULL, the stream of all probes. `open_flags` are open(2)'s. */
struct handle *stream_file_open(struct node *node, struct probe *probe, enum stream_flags flags,
				int open_flags, GError **error);

/* A reference to the probe of the node's latest opening, or NULL. */
struct probe *stream_file_newest_probe(const struct node *node);
