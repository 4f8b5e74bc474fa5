/* Makes a program's unwind table from all that its file says of frames. */
#pragma once

#include "resolver/common/options.h"

#include <glib.h>

/* The arguments are those of program_read. It downloads nothing and indexes nothing. */
GBytes *unwind_read(const struct resolver_options *options, int file, const char *path,
		    const char *root, GError **error);
