/*
 * Marks the functions that the kernel will not probe, so that they are not listed and a refusal can
 * say why.
 */
#pragma once

#include "resolver/symbol/kernel/function_list.h"

/* The first symbol of that raw name, or NULL. */
struct symbol *first_with_raw(const struct symbols *symbols, const char *raw);

/* Says of each of their symbols why the kernel would not probe it, and if its name is shared. */
void obstacles_mark(const struct owners *owners, const struct kernel_image *vmlinux);
