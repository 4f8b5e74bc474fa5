/* Release by scope for `struct NAME`, which g_autoptr cannot spell: owned(plan) plan = ...; */
#pragma once

#include <unistd.h>

#define DEFINE_OWNED(name, release)                                                                \
	static inline __attribute__((unused)) void owned_release_##name(struct name **pointer)     \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

#define owned(name) __attribute__((cleanup(owned_release_##name))) struct name *

static inline __attribute__((unused)) void owned_close(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

/* A descriptor, or a negative number; hand it over with g_steal_fd. */
#define owned_fd __attribute__((cleanup(owned_close))) int
