/*
 * With kptr_restrict, or without CAP_SYSLOG, every address in /proc/kallsyms reads as 0. The kernel
 * still looks up the name of any kprobe that it is asked for, and a kretprobe on that look-up shows
 * the answer.
 */
#include "fs/engine/common/kernel_symbols.h"

#include "fs/engine/common/perf_open.h"

#include <stdio.h>
#include <sys/mman.h>

#define KPROBE_TYPE_FILE "/sys/bus/event_source/devices/kprobe/type"

/* No code lies this far from a symbol, so the kprobe is refused, and leaves nothing to undo. */
#define OFFSET_OF_NOTHING 0xfffffff1

/* In a sample: its header and size, then the common fields, two addresses and the one argument. */
#define RESULT_OFFSET (sizeof(struct perf_event_header) + sizeof(uint32_t) + 3 * sizeof(uint64_t))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* The first symbol of a name counts, as it does in the kernel. */
static void note(GHashTable *wanted, const char *name, uint64_t address)
{
	uint64_t *found = g_hash_table_lookup(wanted, name);

	if (found && !*found)
		*found = address;
}

/* A line is "ADDRESS TYPE SYMBOL", and "\t[MODULE]" for a module's. False if it hides addresses. */
static bool take_line(GHashTable *wanted, char *line)
{
	uint64_t address = g_ascii_strtoull(strsep(&line, " "), NULL, 16);

	strsep(&line, " ");

	const char *symbol = strsep(&line, "\t\n");
	if (!symbol)
		return true;
	note(wanted, symbol, address);
	if (line && *line == '[') {
		g_autofree char *name =
			g_strdup_printf("%.*s:%s", (int)strcspn(line + 1, "]"), line + 1, symbol);

		note(wanted, name, address);
	}
	return address || strcmp(symbol, "_stext") != 0;
}

static bool read_kallsyms(GHashTable *wanted)
{
	g_autoptr(FILE) file = fopen("/proc/kallsyms", "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0)
		if (!take_line(wanted, line))
			return false;
	return file;
}

/* Takes all samples from a ring of one page. Returns the first one's result, or 0. */
static uint64_t take_result(struct perf_event_mmap_page *ring)
{
	const uint8_t *data = (const uint8_t *)ring + getpagesize();
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t result = 0;

	for (size_t i = 0; head != ring->data_tail && i < sizeof(result); i++)
		((uint8_t *)&result)[i] =
			data[(ring->data_tail + RESULT_OFFSET + i) % getpagesize()];
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return result;
}

static void ask_for_kprobes(GHashTable *wanted, uint32_t type, struct perf_event_mmap_page *ring)
{
	GHashTableIter each;
	gpointer name, address;

	g_hash_table_iter_init(&each, wanted);
	while (g_hash_table_iter_next(&each, &name, &address)) {
		struct perf_event_attr kprobe = {
			.type = type,
			.size = sizeof(kprobe),
			.kprobe_func = (uintptr_t)name,
			.probe_offset = OFFSET_OF_NOTHING,
			.disabled = 1,
		};
		G_GNUC_UNUSED owned_fd refused = perf_open(&kprobe, 0, -1, 0);

		*(uint64_t *)address = take_result(ring);
	}
}

/* `id` is that of the kretprobe's event, which is opened for this thread alone. */
static bool watch_look_ups(GHashTable *wanted, unsigned id)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
	};
	g_autofree char *type = NULL;

	if (!id || !g_file_get_contents(KPROBE_TYPE_FILE, &type, NULL, NULL))
		return false;

	owned_fd event = perf_open(&attributes, 0, -1, 0);
	size_t size = 2 * (size_t)getpagesize();
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	if (ring == MAP_FAILED)
		return false;
	ask_for_kprobes(wanted, g_ascii_strtoull(type, NULL, 10), ring);
	munmap(ring, size);
	return true;
}

static bool ask_kernel(struct tracefs *tracefs, GHashTable *wanted)
{
	g_autofree char *event = tracefs_new_event(tracefs);
	g_autofree char *define = g_strdup_printf("r:%s kallsyms_lookup_name a=$retval", event);

	batches_give_way(tracefs->batches);
	if (!tracefs_write(tracefs, "kprobe_events", define))
		return false;

	bool is_done = watch_look_ups(wanted, tracefs_event_id(tracefs, event, NULL));
	tracefs_delete_event(tracefs, "kprobe_events", event);
	return is_done;
}

bool kernel_symbols_find(struct engine *engine, const GPtrArray *names, uint64_t *addresses,
			 GError **error)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < names->len; i++) {
		addresses[i] = 0;
		g_hash_table_insert(wanted, names->pdata[i], &addresses[i]);
	}
	if (names->len && !read_kallsyms(wanted) && !ask_kernel(engine->tracefs, wanted))
		return refuse(error, EPERM,
			      "the kernel hides the addresses of its symbols; give probefs "
			      "CAP_SYSLOG, and set kernel.kptr_restrict to 0 or 1");
	for (unsigned i = 0; i < names->len; i++)
		addresses[i] = *(uint64_t *)g_hash_table_lookup(wanted, names->pdata[i]);
	return true;
}
