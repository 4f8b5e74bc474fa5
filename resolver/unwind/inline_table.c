#include "resolver/unwind/inline_table.h"

#include "resolver/common/name.h"

#define LARGEST_CACHE (8 << 20)
#define CACHE_ENTRY_SIZE 128

/* It holds up to the next row's offset in the window. */
struct inline_row {
	uint32_t offset, call;
};

/* Followed by the calls, the rows and the text. */
struct inline_table {
	uint32_t call_count, row_count, text_size;
};

static const struct inline_call *calls_of(const struct inline_table *table)
{
	return (const struct inline_call *)(table + 1);
}

static const struct inline_row *rows_of(const struct inline_table *table)
{
	return (const struct inline_row *)(calls_of(table) + table->call_count);
}

static const char *text_of(const struct inline_table *table)
{
	return (const char *)(rows_of(table) + table->row_count);
}

GBytes *inline_table_pack(const uint32_t *innermost, const GArray *calls, const GString *text)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct inline_row));
	GByteArray *block = g_byte_array_new();

	for (uint32_t i = 0; i < INLINE_WINDOW; i++)
		if (innermost[i] != (i ? innermost[i - 1] : 0))
			g_array_append_vals(rows, &(struct inline_row){i, innermost[i]}, 1);

	struct inline_table table = {calls->len, rows->len, text->len + 1};
	g_byte_array_append(block, (guint8 *)&table, sizeof(table));
	g_byte_array_append(block, (guint8 *)calls->data, calls->len * sizeof(struct inline_call));
	g_byte_array_append(block, (guint8 *)rows->data, rows->len * sizeof(struct inline_row));
	g_byte_array_append(block, (guint8 *)text->str, table.text_size);
	return g_byte_array_free_to_bytes(block);
}

static bool parts_are_sound(const struct inline_table *table)
{
	const struct inline_call *calls = calls_of(table);
	const struct inline_row *rows = rows_of(table);

	for (uint32_t i = 0; i < table->call_count; i++)
		if (calls[i].parent > i || calls[i].name >= table->text_size ||
		    !name_is_escaped(text_of(table) + calls[i].name))
			return false;
	for (uint32_t i = 0; i < table->row_count; i++)
		if (rows[i].call > table->call_count || (i && rows[i].offset <= rows[i - 1].offset))
			return false;
	return true;
}

bool inline_table_is_sound(GBytes *block)
{
	size_t size;
	const struct inline_table *table = g_bytes_get_data(block, &size);

	return size > sizeof(*table) && size <= LARGEST_CACHE && !((const char *)table)[size - 1] &&
	       size == sizeof(*table) + table->call_count * (uint64_t)sizeof(struct inline_call) +
			       table->row_count * (uint64_t)sizeof(struct inline_row) +
			       table->text_size &&
	       table->text_size && parts_are_sound(table);
}

void inline_table_add_names(GBytes *block, uint64_t address, GPtrArray *names)
{
	const struct inline_table *table = g_bytes_get_data(block, NULL);
	const struct inline_row *rows = rows_of(table);
	size_t low = 0;

	for (size_t high = table->row_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (rows[middle].offset <= address % INLINE_WINDOW)
			low = middle + 1;
		else
			high = middle;
	}
	for (uint32_t number = low ? rows[low - 1].call : 0, depth = 0;
	     number && depth < DEEPEST_INLINING; depth++) {
		const struct inline_call *call = &calls_of(table)[number - 1];

		g_ptr_array_add(names, g_strdup(text_of(table) + call->name));
		number = call->parent;
	}
}

GBytes *inline_cache_find(const struct inline_cache *cache, uint64_t window)
{
	GBytes *block = cache->tables ? g_hash_table_lookup(cache->tables, &window) : NULL;

	return block ? g_bytes_ref(block) : NULL;
}

void inline_cache_add(struct inline_cache *cache, uint64_t window, GBytes *block)
{
	size_t size = g_bytes_get_size(block) + CACHE_ENTRY_SIZE;

	if (cache->size + size > LARGEST_CACHE)
		inline_cache_clear(cache);
	if (!cache->tables)
		cache->tables = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
						      (GDestroyNotify)g_bytes_unref);
	g_hash_table_insert(cache->tables, g_memdup2(&window, sizeof(window)), g_bytes_ref(block));
	cache->size += size;
}

void inline_cache_clear(struct inline_cache *cache)
{
	g_clear_pointer(&cache->tables, g_hash_table_unref);
	cache->size = 0;
}
