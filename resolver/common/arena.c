#include "resolver/common/arena.h"

struct arena {
	GPtrArray *blocks;
};

struct arena *arena_new(void)
{
	struct arena *arena = g_new(struct arena, 1);

	arena->blocks = g_ptr_array_new_with_free_func(g_free);
	return arena;
}

void arena_free(struct arena *arena)
{
	g_ptr_array_unref(arena->blocks);
	g_free(arena);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(arena->blocks, copy);
	return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_ptr_array_add(arena->blocks, text);
	return text;
}
