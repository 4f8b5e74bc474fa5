#include "fs/engine/calls/unended.h"

#include "fs/engine/calls/exits.h"

/* An eighth of the table is left for what programs write while the daemon is waking up. */
#define SIXTEENTH (TABLE_CHUNKS / 16)
#define MOST_LIVE_CHUNKS (13 * SIXTEENTH)
#define CHUNKS_AFTER_EVICTION (12 * SIXTEENTH)

/* A call in the kernel can outlast its thread's id, which execve changes and an exit gives up. */
#define KERNEL_GRACE_NS 1000000000

#define GENERATIONS 2

struct sweep_item {
	const struct table_entry *entry;
	unsigned rank; /* how many newer chunks its user has */
};

struct table_sweep {
	struct call_table *table;
	struct thread_exits *exits;
	int closed;	      /* the generation */
	unsigned most_chunks; /* that may stay */
};

static const struct table_entry *entry_at(const GArray *entries, unsigned index)
{
	return &g_array_index(entries, struct table_entry, index);
}

static bool is_call(const struct table_entry *entry)
{
	return entry->key.kind == KEY_CALL && !entry->key.chunk;
}

static bool is_call_of(const struct table_entry *entry, const struct table_user *user)
{
	return is_call(entry) && entry->key.arming == user->arming;
}

static struct table_user *user_of(const struct call_table *table, const struct table_entry *entry)
{
	return g_hash_table_lookup(table->users, GUINT_TO_POINTER(entry->key.arming));
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_records(const struct table_entry *a, const struct table_entry *b)
{
	return memcmp(&a->key, &b->key, offsetof(struct call_key, chunk));
}

/* By user, and then the newest first. A record's chunks follow each other, from its first. */
static int compare_entries(const void *first, const void *second)
{
	const struct table_entry *a = first, *b = second;

	if (a->key.arming != b->key.arming)
		return COMPARE(a->key.arming, b->key.arming);
	if (a->time != b->time)
		return COMPARE(b->time, a->time);
	return compare_records(a, b) ?: COMPARE(a->key.chunk, b->key.chunk);
}

static int compare_ranks(const void *first, const void *second)
{
	const struct sweep_item *a = first, *b = second;

	return COMPARE(a->rank, b->rank);
}

/* Whether it has lost its first chunk. In the current generation it may be being written. */
static bool is_remnant(const struct table_sweep *sweep, const struct table_entry *entry,
		       const struct table_entry *first)
{
	return entry->key.generation == sweep->closed &&
	       (!first || first->time != entry->time || compare_records(first, entry));
}

static bool is_abandoned(const struct table_sweep *sweep, const struct table_entry *entry)
{
	const struct call_table *table = sweep->table;

	if (!user_of(table, entry))
		return true;
	if (table->is_kernel && table_clock(table->engine) < entry->time + KERNEL_GRACE_NS)
		return false;
	return thread_exits_include(sweep->exits, entry);
}

/* One of the current generation has to wait for the other round. */
static void discard(const struct table_sweep *sweep, const struct table_entry *entry)
{
	struct table_user *user = user_of(sweep->table, entry);

	if (entry->key.generation == sweep->closed && table_delete(sweep->table, &entry->key) &&
	    user)
		user->swept += is_call(entry);
}

/* Returns the struct sweep_item of the others. */
static GArray *discard_abandoned(struct table_sweep *sweep, const GArray *entries)
{
	GArray *live = g_array_new(FALSE, FALSE, sizeof(struct sweep_item));
	const struct table_entry *first = NULL;
	struct sweep_item item = {0};

	for (unsigned i = 0; i < entries->len; i++) {
		const struct table_entry *entry = entry_at(entries, i);

		if (!entry->key.chunk)
			first = entry;
		if (is_remnant(sweep, entry, first) || is_abandoned(sweep, entry)) {
			discard(sweep, entry);
			continue;
		}

		bool has_newer = item.entry && item.entry->key.arming == entry->key.arming;
		item = (struct sweep_item){entry, has_newer ? item.rank + 1 : 0};
		g_array_append_val(live, item);
	}
	return live;
}

/* The oldest go from the probes that hold the most, so that no probe pushes a modest one out. */
static void evict(struct table_sweep *sweep, GArray *live)
{
	if (live->len <= sweep->most_chunks)
		return;
	sweep->most_chunks = CHUNKS_AFTER_EVICTION;
	g_array_sort(live, compare_ranks);
	while (live->len > sweep->most_chunks) {
		discard(sweep, g_array_index(live, struct sweep_item, live->len - 1).entry);
		g_array_set_size(live, live->len - 1);
	}
}

static void sweep_closed_generation(struct table_sweep *sweep)
{
	struct call_table *table = sweep->table;
	g_autoptr(GArray) entries = table_read(table);
	uint64_t deleted = table->deleted;
	unsigned closed_chunks = 0;

	for (unsigned i = 0; i < entries->len; i++)
		closed_chunks += entry_at(entries, i)->key.generation == sweep->closed;
	g_array_sort(entries, compare_entries);

	g_autoptr(GArray) live = discard_abandoned(sweep, entries);
	evict(sweep, live);
	table->sweep_at = MAX(live->len + SIXTEENTH, TABLE_CHUNKS / 2);
	if (table->deleted - deleted == closed_chunks)
		table_forget_closed_generation(table);
}

void unended_sweep(struct call_table *table)
{
	owned(thread_exits) exits = thread_exits_new(table);
	struct table_sweep sweep = {table, exits, .most_chunks = MOST_LIVE_CHUNKS};

	for (unsigned round = 0; round < GENERATIONS; round++) {
		sweep.closed = table_switch_generation(table);
		if (sweep.closed < 0)
			return;
		sweep_closed_generation(&sweep);
	}
}

/* A call may end, and its thread exit, after it was read. So the table is read a second time. */
uint64_t unended_count(struct call_table *table, const struct table_user *user)
{
	owned(thread_exits) exits = thread_exits_new(table);
	g_autoptr(GArray) entries = table_read(table);
	bool has_some = false;
	uint64_t count = 0;

	for (unsigned i = 0; i < entries->len; i++)
		if (is_call_of(entry_at(entries, i), user))
			has_some |= thread_exits_include(exits, entry_at(entries, i));
	if (!has_some)
		return 0;

	g_autoptr(GArray) later = table_read(table);
	for (unsigned i = 0; i < later->len; i++)
		count += is_call_of(entry_at(later, i), user) &&
			 thread_exits_included(exits, entry_at(later, i));
	return count;
}

/* What a program that is held up for long writes later goes with the next sweep. */
uint64_t unended_purge(struct call_table *table, struct table_user *user)
{
	owned(thread_exits) exits = thread_exits_new(table);
	uint64_t live = 0;

	table_await_writers(table);

	g_autoptr(GArray) entries = table_read(table);
	for (unsigned i = 0; i < entries->len; i++) {
		const struct table_entry *entry = entry_at(entries, i);

		if (entry->key.arming != user->arming || !table_delete(table, &entry->key) ||
		    !is_call(entry))
			continue;
		if (thread_exits_include(exits, entry))
			user->swept++;
		else
			live++;
	}
	table_set_limits(table);
	return live;
}
