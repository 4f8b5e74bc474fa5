/* The images that the running kernel consists of, as modules come and go. */
#pragma once

#include "resolver/symbol/kernel/kernel_image.h"

struct kernel;

struct kernel *kernel_new(const struct resolver_options *options);
void kernel_free(struct kernel *kernel);

/* vmlinux and then the modules, or the one that is named. Reads kallsyms when they have changed. */
GPtrArray *kernel_images(struct kernel *kernel, const char *module, GError **error);

/* All of them as they were last read, given one. Borrowed, until the next call of the above. */
GPtrArray *kernel_all_images(const struct image *image);
