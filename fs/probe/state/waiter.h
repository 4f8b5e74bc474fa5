/* How a read or a poll that has had to wait is told of events. Nothing else calls upwards. */
#pragma once

#include "fs/stream/reader.h"

struct waiter {
	/*
	 * Is called once, from any thread and under the stream's lock, so it must not call back or
	 * wait. A read gets its bytes, which are valid only meanwhile, and a poll gets none. NULL
	 * says that no answer will come.
	 */
	void (*wake)(void *data, const struct reading *reading);
	void *data;
};

struct read_request {
	struct waiter waiter;
	size_t size;
	uint64_t offset;
};
