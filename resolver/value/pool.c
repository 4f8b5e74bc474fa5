#include "resolver/value/pool.h"

struct pool {
	GPtrArray *blocks;
};

struct pool *pool_new(void)
{
	struct pool *pool = g_new(struct pool, 1);

	pool->blocks = g_ptr_array_new_with_free_func(g_free);
	return pool;
}

void pool_free(struct pool *pool)
{
	g_ptr_array_unref(pool->blocks);
	g_free(pool);
}

void *pool_copy(struct pool *pool, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(pool->blocks, copy);
	return copy;
}

const char *pool_printf(struct pool *pool, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_ptr_array_add(pool->blocks, text);
	return text;
}
