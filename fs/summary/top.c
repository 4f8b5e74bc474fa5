/* An event's key is the text of its chosen fields, so a row needs nothing more to be shown. */
#include "fs/summary/top.h"

#include "fs/event/format.h"
#include "resolver/common/name.h"

#include <inttypes.h>

#define MOST_FIELDS 16
#define MOST_KEYS 65536
#define MOST_KEY_BYTES ((size_t)16 << 20)

struct top_row {
	uint64_t count;
	char key[];
};

struct top {
	struct selector fields[MOST_FIELDS];
	unsigned field_count;
	bool is_folded;	  /* rows are stacks, as a flame graph takes them */
	GHashTable *rows; /* by key */
	size_t key_bytes;
	GString *names;
	GString *scratch;
	uint64_t dropped;
	uint64_t stackless;
	uint64_t lost;
};

void top_free(struct top *top)
{
	g_hash_table_unref(top->rows);
	g_string_free(top->names, TRUE);
	g_string_free(top->scratch, TRUE);
	g_free(top);
}

bool top_parse(const char *by, const struct plan *plan, struct top **result, GError **error)
{
	g_auto(GStrv) names = g_strsplit_set(by, " \t\r\n\v\f,", -1);
	owned(top) top = g_new0(struct top, 1);

	*result = NULL;
	top->rows = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	top->names = g_string_new(NULL);
	top->scratch = g_string_new(NULL);
	for (char **name = names; *name; name++) {
		struct selector *field = &top->fields[top->field_count];

		if (!**name)
			continue;
		if (top->field_count == MOST_FIELDS)
			return refuse(error, E2BIG, "by takes at most %d fields; name fewer",
				      MOST_FIELDS);
		if (!selector_find(plan, *name, field, error))
			return false;
		top->is_folded |= field->builtin == BUILTIN_STACK;
		g_string_append_printf(top->names, top->field_count++ ? " %s" : "%s", *name);
	}
	if (top->field_count)
		*result = g_steal_pointer(&top);
	return true;
}

const char *top_names(const struct top *top)
{
	return top->names->str;
}

static char *put_field(const struct top *top, const struct event *event,
		       const struct selector *field, char *out)
{
	struct field_value value;
	char *end;

	event_select(event, field, &value);
	if (field->builtin == BUILTIN_COMM)
		end = name_escape_into(out, value.text.bytes, value.text.length);
	else if (value.is_name)
		end = copy_short(out, value.text.bytes, value.text.length);
	else
		end = format_value(out, &value, ENCODING_TEXT);
	for (; top->is_folded && field->builtin != BUILTIN_STACK && out < end; out++)
		if (*out == ';')
			*out = ':';
	return end;
}

void top_add(struct top *top, const struct event *event)
{
	g_string_set_size(top->scratch, top->field_count * format_bound(event));

	char *key = top->scratch->str;
	char *end = key;
	for (unsigned i = 0; i < top->field_count; i++) {
		end = put_field(top, event, &top->fields[i], end);
		*end++ = top->is_folded ? ';' : ' ';
	}
	end[-1] = '\0';
	top->stackless += top->is_folded && !event->has_stack;

	struct top_row *row = g_hash_table_lookup(top->rows, key);
	if (!row) {
		if (g_hash_table_size(top->rows) == MOST_KEYS || top->key_bytes > MOST_KEY_BYTES) {
			top->dropped++;
			return;
		}
		row = g_malloc0(sizeof(*row) + (end - key));
		memcpy(row->key, key, end - key);
		top->key_bytes += end - key;
		g_hash_table_insert(top->rows, row->key, row);
	}
	row->count++;
}

void top_add_lost(struct top *top, uint64_t lost)
{
	top->lost += lost;
}

static int largest_first(const struct top_row *a, const struct top_row *b)
{
	return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
				    : strcmp(a->key, b->key);
}

void top_describe(const struct top *top, GString *text)
{
	g_autoptr(GList) rows =
		g_list_sort(g_hash_table_get_values(top->rows), (GCompareFunc)largest_first);

	for (const GList *link = rows; link; link = link->next) {
		const struct top_row *row = link->data;

		if (top->is_folded)
			g_string_append_printf(text, "%s %" PRIu64 "\n", row->key, row->count);
		else
			g_string_append_printf(text, "%" PRIu64 " %s\n", row->count, row->key);
	}

	/* Notices end in a word, so that a flame graph does not take one for a row. */
	if (top->dropped)
		g_string_append_printf(text,
				       "# dropped %" PRIu64 " events: the table of keys is full\n",
				       top->dropped);
	if (top->lost)
		g_string_append_printf(text, "# lost %" PRIu64 " events\n", top->lost);
	if (top->stackless)
		g_string_append_printf(text,
				       "# %" PRIu64
				       " events had no stack: write kernel, user or both "
				       "to stack\n",
				       top->stackless);
}
