/* Many small blocks of memory that are freed together. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
DEFINE_OWNED(arena, arena_free)

void *arena_copy(struct arena *arena, const void *data, size_t size);
const char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
