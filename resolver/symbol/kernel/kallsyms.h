/* /proc/kallsyms as a source of symbols. */
#pragma once

#include "resolver/symbol/kernel/kernel_image.h"

/* Fills the symbols of `fresh`, a table of struct kernel_image by name, and marks the obstacles. */
bool kallsyms_read(struct kernel_image *vmlinux, GHashTable *fresh, GError **error);
