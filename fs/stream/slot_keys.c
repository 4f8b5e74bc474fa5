#include "fs/stream/slot_keys.h"

/* More than a summary keeps, so a key that finds no room here would not get a row either. */
#define MOST_BYTES ((size_t)32 << 20)

void slot_keys_destroy(struct slot_keys *keys)
{
	g_clear_pointer(&keys->by_slot, g_hash_table_unref);
	g_clear_pointer(&keys->uses, g_hash_table_unref);
}

static void release(struct slot_keys *keys, struct row_key *key)
{
	unsigned uses = GPOINTER_TO_UINT(g_hash_table_lookup(keys->uses, key)) - 1;

	if (uses) {
		g_hash_table_insert(keys->uses, key, GUINT_TO_POINTER(uses));
		return;
	}
	keys->bytes -= key->size;
	g_hash_table_remove(keys->uses, key);
}

void slot_keys_add(struct slot_keys *keys, uint32_t slot, const struct aggregation *aggregation,
		   const struct event *event)
{
	owned(row_key) fresh = row_key_new(aggregation, event);
	struct row_key *former = slot_keys_find(keys, slot);
	gpointer key = fresh, uses = NULL;

	if (!keys->by_slot) {
		keys->by_slot =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)row_key_unref);
		keys->uses = g_hash_table_new((GHashFunc)row_key_hash, (GEqualFunc)row_key_equal);
	}
	if (former) {
		release(keys, former);
		g_hash_table_remove(keys->by_slot, GUINT_TO_POINTER(slot));
	}
	if (!g_hash_table_lookup_extended(keys->uses, fresh, &key, &uses)) {
		if (keys->bytes > MOST_BYTES)
			return;
		key = fresh;
		uses = NULL;
		keys->bytes += fresh->size;
	}
	g_hash_table_insert(keys->uses, key, GUINT_TO_POINTER(GPOINTER_TO_UINT(uses) + 1));
	g_hash_table_insert(keys->by_slot, GUINT_TO_POINTER(slot), row_key_ref(key));
}

struct row_key *slot_keys_find(const struct slot_keys *keys, uint32_t slot)
{
	return keys->by_slot ? g_hash_table_lookup(keys->by_slot, GUINT_TO_POINTER(slot)) : NULL;
}

void slot_keys_forget(struct slot_keys *keys, uint32_t first_slot, uint32_t slots)
{
	GHashTableIter each;
	gpointer slot, key;

	if (!keys->by_slot)
		return;
	g_hash_table_iter_init(&each, keys->by_slot);
	while (g_hash_table_iter_next(&each, &slot, &key)) {
		if (GPOINTER_TO_UINT(slot) - first_slot < slots) {
			release(keys, key);
			g_hash_table_iter_remove(&each);
		}
	}
}
