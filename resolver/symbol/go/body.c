#include "resolver/symbol/go/body.h"

#define DEEPEST_CALL 128
#define TREES_TRIED 16
#define WORDS_TRIED 4

/* Of the runtime's inlinedCall, in bytes. */
struct call_layout {
	unsigned size, name, site, first_line;
};

static struct call_layout layout_of(const struct go_table *table)
{
	return table->format == GO_1_20 ? (struct call_layout){16, 4, 8, 12}
					: (struct call_layout){20, 12, 16, 0};
}

static bool reach(struct go_values *values, uint32_t offset)
{
	return values->end > offset || go_values_next(values);
}

static bool read_rows(struct go_body *body, const struct go_table *table,
		      const struct go_function *function)
{
	struct go_values files = go_values_at(table, function->files);
	struct go_values lines = go_values_at(table, function->lines);
	struct go_values calls = go_values_at(table, function->inlined_calls);

	if (!function->inlined_calls)
		calls.end = function->size;
	for (uint32_t offset = 0; function->lines && offset < function->size;
	     offset = MIN(files.end, MIN(lines.end, calls.end))) {
		if (!reach(&files, offset) || !reach(&lines, offset) || !reach(&calls, offset) ||
		    calls.value < GO_NO_CALL)
			return false;

		struct go_row row = {offset, files.value, MAX(lines.value, 0), calls.value};
		g_array_append_val(body->rows, row);
	}
	return true;
}

static uint32_t row_at(const struct go_body *body, uint32_t offset)
{
	uint32_t low = 0;

	for (uint32_t high = body->rows->len; high - low > 1;) {
		uint32_t middle = low + (high - low) / 2;

		if (go_body_row(body, middle)->offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* An entry names its parent by an instruction of that, which has the line of the call. */
static bool read_call(struct go_body *body, struct go_table *table,
		      const struct go_function *function, int32_t index)
{
	struct call_layout layout = layout_of(table);
	struct go_bytes entry =
		go_bytes_after(go_memory_at(table->memory, body->trees + function->inline_tree),
			       (uint64_t)index * layout.size);
	uint32_t site = go_bytes_number(entry, layout.site, 4);
	struct go_call *call = go_body_call(body, index);

	if (entry.size < layout.size || site >= function->size)
		return false;
	call->name = go_table_name(table, go_bytes_number(entry, layout.name, 4));
	call->first_line = layout.first_line ? go_bytes_number(entry, layout.first_line, 4) : 0;
	call->site = row_at(body, site);
	call->parent = go_body_row(body, call->site)->call;
	if (!call->name || call->parent >= index)
		return false;
	call->depth = call->parent == GO_NO_CALL ? 0 : go_body_call(body, call->parent)->depth + 1;
	return call->depth < DEEPEST_CALL;
}

bool go_body_read(struct go_body *body, struct go_table *table, const struct go_function *function)
{
	int64_t count = 0;

	g_array_set_size(body->rows, 0);
	g_array_set_size(body->calls, 0);
	if (!read_rows(body, table, function))
		return false;
	for (size_t i = 0; i < body->rows->len; i++)
		count = MAX(count, (int64_t)go_body_row(body, i)->call + 1);
	if (count > function->size)
		return false;
	g_array_set_size(body->calls, count);
	for (size_t i = 0; i < body->rows->len; i++)
		if (go_body_row(body, i)->call != GO_NO_CALL)
			go_body_call(body, go_body_row(body, i)->call)->name = "";
	for (int32_t i = 0; i < count; i++)
		if (go_body_call(body, i)->name && !read_call(body, table, function, i))
			return false;
	return true;
}

static bool has_trees(struct go_body *body, struct go_table *table)
{
	unsigned tried = 0;
	bool is_blank = false; /* zeros would pass for calls of the first name */

	for (size_t i = 0; i < table->functions->len && tried < TREES_TRIED; i++) {
		const struct go_function *function = go_table_function(table, i);

		if (!function->inlined_calls)
			continue;
		if (!go_body_read(body, table, function))
			return false;
		is_blank = !body->calls->len ||
			   go_body_call(body, 0)->name == (const char *)table->names.start;
		tried += !is_blank;
	}
	return tried || !is_blank;
}

/* The word of the moduledata that has their address moves between releases of one format. */
struct go_body *go_body_new(struct go_table *table)
{
	owned(go_body) body = g_new0(struct go_body, 1);
	unsigned sections = table->module.sections_word;

	body->rows = g_array_new(FALSE, FALSE, sizeof(struct go_row));
	body->calls = g_array_new(FALSE, TRUE, sizeof(struct go_call));
	for (unsigned back = 1; sections && back <= WORDS_TRIED; back++) {
		body->trees = go_module_word(&table->module, sections - back);
		if (has_trees(body, table))
			return g_steal_pointer(&body);
	}
	return NULL;
}

void go_body_free(struct go_body *body)
{
	g_array_unref(body->rows);
	g_array_unref(body->calls);
	g_free(body);
}
