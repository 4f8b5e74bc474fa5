/*
 * Nothing in a file says who calls a function. So all of an image's code is decoded once, and its
 * calls are kept in the order of their destinations. A kernel's addresses are those at which it
 * runs, so a module's table can be searched for a function of any other image.
 */
#include "resolver/site/calls/callers.h"

#include "resolver/site/calls/callees.h"
#include "resolver/symbol/kernel/kernel.h"

struct call_edge {
	uint64_t to, from;
};

struct table_builder {
	struct call_scan *scan;
	GArray *edges;
	bool has_read, has_failed;
};

/* `from` is NULL for code that only DWARF knows. */
static void add_edges(struct table_builder *builder, struct pc_range range,
		      const struct symbol *from)
{
	struct call_scan *scan = builder->scan;

	g_array_set_size(scan->calls, 0);
	if (!call_scan_range(scan, range)) {
		builder->has_failed = true;
		return;
	}
	builder->has_read = true;
	g_atomic_int_inc(&scan->image->options->progress->steps);
	for (size_t i = 0; i < scan->calls->len; i++) {
		const struct direct_call *call = &g_array_index(scan->calls, struct direct_call, i);
		struct call_edge edge = {call->to.address, call->from};

		if (call->to.image && !call_stays_within(call, scan->image, from))
			g_array_append_val(builder->edges, edge);
	}
}

static void add_symbols(struct table_builder *builder)
{
	struct image *image = builder->scan->image;
	const struct symbol *last = NULL;

	for (size_t i = 0; i < image->symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(image->symbols, i);

		if ((last && last->address == symbol->address) || !symbol->size ||
		    symbol->obstacle == OBSTACLE_INIT || symbol->obstacle == OBSTACLE_LABEL)
			continue;
		progress_set(image->options->progress, STAGE_SCANNING, i,
			     image->symbols->functions->len);
		add_edges(builder, call_scan_extent(image, symbol), symbol);
		last = symbol;
	}
}

static void add_stripped(struct table_builder *builder, const struct index *index)
{
	const struct symbols *symbols = builder->scan->image->symbols;

	for (uint32_t i = 0; i < index->range_count; i++) {
		const struct index_range *range = &index->ranges[i];

		if (!symbols_at(symbols, range->start) && (!i || range[-1].start != range->start))
			add_edges(builder,
				  (struct pc_range){range->start, range->start + range->size},
				  NULL);
	}
}

static int compare_edges(const void *first, const void *second)
{
	const struct call_edge *a = first;
	const struct call_edge *b = second;

	return (a->to > b->to) - (a->to < b->to);
}

static const GArray *edges_of(struct image *image)
{
	const struct debug *debug = image->in_kernel ? NULL : image_dwarf(image);
	uint32_t ranges = debug ? debug->index->range_count : 0;

	if (image->call_edges && image->call_edge_ranges == ranges)
		return image->call_edges;
	g_clear_pointer(&image->call_edges, g_array_unref);

	owned(call_scan) scan = call_scan_new(image);
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct call_edge));
	struct table_builder builder = {scan, edges, false, false};

	add_symbols(&builder);
	if (debug)
		add_stripped(&builder, debug->index);
	progress_set(image->options->progress, STAGE_READING, 0, 0);
	if (builder.has_failed && !builder.has_read)
		return NULL;
	g_array_sort(edges, compare_edges);
	image->call_edge_ranges = ranges;
	return image->call_edges = g_steal_pointer(&edges);
}

static void add_calls_to(struct image *image, uint64_t address, GArray *calls)
{
	GArray *table = image->call_edges;
	const struct call_edge *edges = (const struct call_edge *)table->data;
	struct call_edge key = {.to = address};
	unsigned at;

	if (!g_array_binary_search(table, &key, compare_edges, &at))
		return;
	while (at && edges[at - 1].to == address)
		at--;
	for (; at < table->len && edges[at].to == address; at++)
		g_array_append_vals(calls, &(struct incoming_call){image, edges[at].from}, 1);
}

/* An IFUNC's copies are its implementations, but calls go to its own symbol. */
static GHashTable *entries_of(GArray *copies)
{
	GHashTable *entries = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (copy->is_inlined)
			continue;
		g_hash_table_add(entries, GSIZE_TO_POINTER(copy->address));
		if (!g_hash_table_add(names, (char *)copy->function))
			continue;
		for (const struct symbol *symbol =
			     symbols_named(copy->image->symbols, copy->function);
		     symbol; symbol = symbol->next)
			if (symbol->is_indirect)
				g_hash_table_add(entries, GSIZE_TO_POINTER(symbol->address));
	}
	return entries;
}

bool callers_find(GArray *copies, GArray *calls, GError **error)
{
	struct image *own = copies_get(copies, 0)->image;
	const GPtrArray *all = own->in_kernel ? kernel_all_images(own) : NULL;
	g_autoptr(GHashTable) entries = entries_of(copies);
	struct image *unread = NULL;

	for (size_t i = 0; g_hash_table_size(entries) && i < (all ? all->len : 1); i++) {
		struct image *image = all ? all->pdata[i] : own;
		GHashTableIter each;
		void *address;

		/* vmlinux is not linked against any module. */
		if (own->is_module && !image->is_module)
			continue;
		if (!edges_of(image)) {
			unread = unread ?: image;
			continue;
		}
		g_hash_table_iter_init(&each, entries);
		while (g_hash_table_iter_next(&each, &address, NULL))
			add_calls_to(image, GPOINTER_TO_SIZE(address), calls);
	}
	return !unread || call_scan_refuse(unread, error);
}
