/* The address of the current thread's copy of a thread-local variable. It may be unknown. */
#pragma once

#include "resolver/value/location/frame.h"

/* Of the one at this offset in the probed file's block. Its name may be NULL. */
const struct term *thread_local_at(const struct frame_state *frame, const char *name,
				   uint64_t offset);

/* Of one that the file uses and another defines. */
const struct term *thread_local_import(const struct frame_state *frame, const char *name);
