/* What reading kallsyms shares with reading the kernel's other lists of functions. */
#pragma once

#include "resolver/symbol/kernel/kernel.h"

#define LARGEST_LIST (256 << 20)

/* The images that are being filled, by name. Most rows are vmlinux's. */
struct owners {
	GHashTable *by_name;
	struct kernel_image *vmlinux; /* or NULL */
};

/* Cuts " [module]" off a line. NULL for an image that is not being filled. */
struct kernel_image *take_owner(const struct owners *owners, char *line);

bool is_label(const char *name);

/* The first symbol of that raw name, or NULL. */
struct symbol *first_with_raw(const struct symbols *symbols, const char *raw);

/* Says of each of their symbols why the kernel would not probe it, and if its name is shared. */
void obstacles_mark(const struct owners *owners, const struct kernel_image *vmlinux);
