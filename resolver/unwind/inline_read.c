#include "resolver/unwind/inline_read.h"

#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/go/body.h"
#include "resolver/symbol/program.h"
#include "resolver/unwind/inline_table.h"

#include <dwarf.h>

/* Little of each is parsed, and a compressed file takes long to open again. */
#define UNITS_KEPT 4096

struct inline_reader {
	uint64_t window;
	uint64_t start, end; /* the part of it that the current function has */
	uint32_t *innermost;
	GArray *calls;
	GString *text;
	GHashTable *names; /* to their offsets in the text */
};

static uint32_t add_call(struct inline_reader *reader, const char *name, uint32_t parent)
{
	void *offset;

	if (!g_hash_table_lookup_extended(reader->names, name, NULL, &offset)) {
		offset = GSIZE_TO_POINTER(reader->text->len);
		g_hash_table_insert(reader->names, g_strdup(name), offset);
		g_string_append_len(reader->text, name, (gssize)strlen(name) + 1);
	}
	g_array_append_vals(reader->calls, &(struct inline_call){GPOINTER_TO_UINT(offset), parent},
			    1);
	return reader->calls->len;
}

/* False if none of the addresses is in the current part. */
static bool assign(struct inline_reader *reader, uint64_t start, uint64_t end, uint32_t call)
{
	start = MAX(start, reader->start);
	end = MIN(end, reader->end);
	for (uint64_t address = start; address < end; address++)
		reader->innermost[address - reader->window] = call;
	return start < end;
}

static bool enter(struct inline_reader *reader, uint64_t start, uint64_t size)
{
	reader->start = MAX(start, reader->window);
	reader->end = MIN(start + size, reader->window + INLINE_WINDOW);
	return reader->start < reader->end;
}

static bool assign_ranges(struct inline_reader *reader, Dwarf_Die *die, uint32_t call)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	bool has_any = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		has_any |= assign(reader, start, end, call);
	return has_any;
}

struct inline_walk {
	struct inline_reader *reader;
	struct index *index;
	uint32_t unit;
};

/* The index has no name for an inlined entry that only continues its parent. */
static void walk_entries(const struct inline_walk *walk, Dwarf_Die *parent, uint32_t call,
			 unsigned depth)
{
	struct inline_reader *reader = walk->reader;
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int tag = depth < DEEPEST_DIE ? dwarf_tag(&child) : 0;
		const char *name = tag == DW_TAG_inlined_subroutine
					   ? index_inlined_name(walk->index, walk->unit,
								dwarf_dieoffset(&child))
					   : NULL;

		if (name && assign_ranges(reader, &child, reader->calls->len + 1))
			walk_entries(walk, &child, add_call(reader, name, call), depth + 1);
		else if (!name &&
			 (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_try_block || tag == DW_TAG_catch_block))
			walk_entries(walk, &child, call, depth + 1);
	}
}

/* Of functions that the linker folded into one, nothing tells which was called. */
static bool is_folded(const struct index *index, uint32_t number)
{
	const struct index_range *range = &index->ranges[number];
	uint32_t name = index->instances[range->instance].name;

	return (number && range[-1].start == range->start &&
		index->instances[range[-1].instance].name != name) ||
	       (number + 1 < index->range_count && range[1].start == range->start &&
		index->instances[range[1].instance].name != name);
}

static void add_dwarf(struct inline_reader *reader, struct debug *debug)
{
	struct index *index = debug->index;
	uint32_t first = index_ranges_up_to(index, reader->window);

	for (uint32_t i = MAX(first, 1) - 1;
	     i < index->range_count && index->ranges[i].start < reader->window + INLINE_WINDOW;
	     i++) {
		const struct index_range *range = &index->ranges[i];
		const struct index_instance *instance = &index->instances[range->instance];
		Dwarf_Die die;

		if (enter(reader, range->start, range->size) && !is_folded(index, i) &&
		    debug_die(debug, instance, &die))
			walk_entries(&(struct inline_walk){reader, index, instance->unit}, &die, 0,
				     0);
	}
	if (g_hash_table_size(debug->units_read) > UNITS_KEPT)
		debug_trim(debug);
}

static void add_go_function(struct inline_reader *reader, const struct go_body *body,
			    const struct go_function *function)
{
	g_autofree uint32_t *numbers = g_new0(uint32_t, body->calls->len + 1);

	for (size_t i = 0; i < body->calls->len; i++) {
		const struct go_call *call = go_body_call(body, i);
		g_autofree char *name =
			call->name && *call->name ? symbols_listed_name(call->name) : NULL;

		numbers[i + 1] = numbers[call->parent + 1];
		if (name)
			numbers[i + 1] = add_call(reader, name, numbers[call->parent + 1]);
	}
	for (size_t i = 0; i < body->rows->len; i++) {
		const struct go_row *row = go_body_row(body, i);
		uint32_t end = i + 1 < body->rows->len ? row[1].offset : function->size;

		assign(reader, function->address + row->offset, function->address + end,
		       numbers[row->call + 1]);
	}
}

/* Each window has the whole budget, since any number of them may be asked for. */
static void add_go(struct inline_reader *reader, struct go_table *table)
{
	uint64_t budget = table->budget;
	owned(go_body) body = go_body_new(table);

	for (size_t i = 0; body && i < table->functions->len; i++) {
		const struct go_function *function = go_table_function(table, i);

		if (function->inlined_calls && enter(reader, function->address, function->size) &&
		    go_body_read(body, table, function))
			add_go_function(reader, body, function);
	}
	table->budget = budget;
}

/* Go's table needs no index, so its DWARF is read only for code that is not Go's. */
static bool is_all_go(const struct image *image, uint64_t window)
{
	const struct program *program = image_program(image);
	uint64_t start = MAX(window, program->text_start);
	uint64_t end = MIN(window + INLINE_WINDOW, program->text_start + program->text_size);

	return start >= image->symbols->go_start && end <= image->symbols->go_end;
}

GBytes *inline_read(struct image *image, uint64_t window, GError **error)
{
	struct go_table *table = program_go_table(image);
	struct debug *debug = table && is_all_go(image, window) ? NULL : image_local_dwarf(image);

	if (!table && !debug) {
		refuse(error, ENODATA, "%s has no debug information", image->name);
		return NULL;
	}

	g_autofree uint32_t *innermost = g_new0(uint32_t, INLINE_WINDOW);
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct inline_call));
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct inline_reader reader = {window, 0, 0, innermost, calls, text, names};

	if (debug)
		add_dwarf(&reader, debug);
	if (table)
		add_go(&reader, table);
	return inline_table_pack(innermost, calls, text);
}
