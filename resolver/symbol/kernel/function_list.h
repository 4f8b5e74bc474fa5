/*
 * The kernel's lists of functions (kallsyms, ftrace's and the kprobe blacklist) have a line for
 * each, which ends in " [module]" unless the function is in vmlinux.
 */
#pragma once

#include "resolver/symbol/kernel/kernel_image.h"

#define LARGEST_LIST (256 << 20)

/* The images that are being filled, by name. Most rows are vmlinux's. */
struct owners {
	GHashTable *by_name;
	struct kernel_image *vmlinux; /* or NULL */
};

/* Cuts " [module]" off a line. NULL for an image that is not being filled. */
struct kernel_image *take_owner(const struct owners *owners, char *line);

bool is_label(const char *name);
