/* What is to be counted, and in which records. */
#pragma once

#include "fs/engine/ring/shared.h"
#include "fs/stack/stack.h"
#include "fs/summary/aggregation.h"

/* All are borrowed. */
struct count_options {
	const struct engine *engine;
	const struct aggregation *aggregation;
	const struct event_layout *layout;
	enum stack_kind stack;
	enum stack_kind start_stack;
	const struct ring *bell;
	bool has_wide_scratch;
};
