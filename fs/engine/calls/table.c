#include "fs/engine/calls/table.h"

#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/epoll.h>

#define MOST_ROWS 64
#define LEAST_SHARE 16 /* of the room that is left, for one row */
#define READ_AT_ONCE 256

#define PAUSE_US 100
#define MOST_PAUSES 5000

static struct table_memory *memory_of(const struct call_table *table)
{
	return (struct table_memory *)table->memory->memory;
}

void table_init(struct call_table *table, const struct engine *engine, bool is_kernel, int epoll)
{
	*table = (struct call_table){engine, is_kernel, epoll, .rows = 1,
				     .users = g_hash_table_new(NULL, NULL)};
	while (table->rows < MIN(engine->cpus, MOST_ROWS))
		table->rows *= 2;
	g_mutex_init(&table->lock);
}

void table_destroy(struct call_table *table)
{
	g_hash_table_unref(table->users);
	g_mutex_clear(&table->lock);
}

static int ignore_record(G_GNUC_UNUSED void *data, G_GNUC_UNUSED void *record,
			 G_GNUC_UNUSED size_t size)
{
	return 0;
}

static bool open_bell(struct call_table *table, GError **error)
{
	struct map_shape one_page = {BPF_MAP_TYPE_RINGBUF, .entries = (unsigned)getpagesize()};
	struct epoll_event readable = {EPOLLIN, .data.ptr = table};

	table->bell = map_new("sweep", one_page, error);
	if (!table->bell)
		return false;
	table->bell_reader = ring_buffer__new(table->bell->descriptor, ignore_record, NULL, NULL);
	return (table->bell_reader &&
		epoll_ctl(table->epoll, EPOLL_CTL_ADD, table->bell->descriptor, &readable) == 0) ||
	       refuse_from_kernel(error, errno, "watch the table of open calls");
}

static bool open_maps(struct call_table *table, GError **error)
{
	struct map_shape hash = {BPF_MAP_TYPE_HASH, sizeof(struct call_key),
				 sizeof(struct call_chunk), TABLE_CHUNKS, 0};
	size_t size = sizeof(struct table_memory) + table->rows * sizeof(struct table_row);

	table->chunks = map_new("calls", hash, error);
	table->memory = table->chunks ? map_new_shared("room", size, error) : NULL;
	if (!table->memory || !open_bell(table, error))
		return false;
	table->deleted = 0;
	table->excess = 0;
	table->sweep_at = TABLE_CHUNKS / 2;
	table_set_limits(table);
	return true;
}

static void close_maps(struct call_table *table)
{
	if (table->bell)
		epoll_ctl(table->epoll, EPOLL_CTL_DEL, table->bell->descriptor, NULL);
	g_clear_pointer(&table->bell_reader, ring_buffer__free);
	g_clear_pointer(&table->bell, map_free);
	g_clear_pointer(&table->memory, map_free);
	g_clear_pointer(&table->chunks, map_free);
}

bool table_ref(struct call_table *table, GError **error)
{
	HOLD_TABLE(table);

	if (!table->references && !open_maps(table, error)) {
		close_maps(table);
		return false;
	}
	table->references++;
	return true;
}

void table_unref(struct call_table *table)
{
	HOLD_TABLE(table);

	if (!--table->references)
		close_maps(table);
}

/*
 * A program stays on its CPU, so it lowers the row that it raised. BPF's atomic addition is no
 * barrier on arm64 or ppc64le: the first pause lets a count that was raised earlier reach this CPU.
 */
bool table_await_writers(struct call_table *table)
{
	const struct table_row *rows = memory_of(table)->rows;
	unsigned row = 0;

	for (unsigned pauses = 0; row < table->rows && pauses < MOST_PAUSES; pauses++) {
		g_usleep(PAUSE_US);
		while (row < table->rows && !rows[row].writers)
			row++;
	}
	return row == table->rows;
}

int table_switch_generation(struct call_table *table)
{
	struct table_memory *memory = memory_of(table);
	int closed = (int)(memory->generation & 1);

	memory->generation = GENERATIONS_ARE_MIXED | !closed;
	return table_await_writers(table) ? closed : -1;
}

void table_forget_closed_generation(struct call_table *table)
{
	memory_of(table)->generation &= ~GENERATIONS_ARE_MIXED;
}

/* Never less than the table held throughout, since the removals are read first. */
static int64_t count_chunks(const struct call_table *table)
{
	const struct table_row *rows = memory_of(table)->rows;
	uint64_t count = -table->deleted;

	for (unsigned row = 0; row < table->rows; row++)
		count -= rows[row].removed;
	for (unsigned row = 0; row < table->rows; row++)
		count += rows[row].added;
	return (int64_t)count;
}

/* The kernel lets other programs run again after each bucket that is not empty. */
static void read_chunks(const struct call_table *table, GArray *entries)
{
	g_autofree struct call_key *keys = g_new0(struct call_key, READ_AT_ONCE);
	g_autofree struct call_chunk *chunks = g_new0(struct call_chunk, READ_AT_ONCE);
	uint32_t bucket = 0;

	for (int failure = 0; !failure;) {
		uint32_t count = READ_AT_ONCE;

		failure = bpf_map_lookup_batch(table->chunks->descriptor, &bucket, &bucket, keys,
					       chunks, &count, NULL);
		if (failure && errno != ENOENT)
			return;
		for (unsigned i = 0; i < count; i++) {
			struct table_entry entry = {keys[i], chunks[i].time, chunks[i].tid};

			g_array_append_val(entries, entry);
		}
	}
}

GArray *table_read(struct call_table *table)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct table_entry));
	int64_t counted = count_chunks(table);

	if (counted)
		read_chunks(table, entries);

	/* Too high an excess would put off the next sweep. */
	int64_t counted_after = count_chunks(table);
	table->excess = MAX(MIN(counted, counted_after) - entries->len, 0);
	return entries;
}

bool table_delete(struct call_table *table, const struct call_key *key)
{
	bool is_deleted = bpf_map_delete_elem(table->chunks->descriptor, key) == 0;

	table->deleted += is_deleted;
	return is_deleted;
}

bool table_answer_bell(struct call_table *table)
{
	ring_buffer__consume(table->bell_reader);
	return memory_of(table)->was_full || count_chunks(table) - table->excess > table->sweep_at;
}

void table_set_limits(struct call_table *table)
{
	struct table_memory *memory = memory_of(table);
	int64_t room = table->sweep_at - (count_chunks(table) - table->excess);

	memory->was_full = false;
	for (struct table_row *row = memory->rows; row < memory->rows + table->rows; row++)
		row->limit =
			(int64_t)(row->added - row->removed) + MAX(room / table->rows, LEAST_SHARE);
}
