/* Which path a program is to read, and where it goes. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "resolver/plan/path_layout.h"

struct path_request {
	const struct path_layout *layout;
	unsigned end;	   /* of its room, in the block */
	int status_offset; /* in the scratch; it is set to VALUE_CUT if the path is */
	struct label fault;
};
