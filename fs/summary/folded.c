#include "fs/summary/folded.h"

#include <stdbool.h>
#include <string.h>

void folded_free(struct folded *folded)
{
	g_array_unref(folded->rows);
	g_ptr_array_unref(folded->notices);
	g_free(folded->text);
	g_free(folded);
}

static bool parse_magnitude(const char *digits, unsigned __int128 *number)
{
	const unsigned __int128 most = ~(unsigned __int128)0;

	*number = 0;
	for (const char *digit = digits; *digit; digit++)
		if (!g_ascii_isdigit(*digit) || *number > most / 10 ||
		    __builtin_add_overflow(*number * 10, (unsigned)(*digit - '0'), number))
			return false;
	return *digits;
}

static bool add_to(unsigned __int128 *total, unsigned __int128 more)
{
	if (*total + more < more)
		return false;
	*total += more;
	return true;
}

/* `space` is the last one of the line. */
static bool take_row(struct folded *folded, char *line, char *space)
{
	struct folded_row row = {.frames = line, .size = space + 1 - line};
	bool is_negative = space[1] == '-';

	if (!parse_magnitude(space + 1 + is_negative, &row.sum) ||
	    !add_to(is_negative ? &folded->negative_total : &folded->total, row.sum))
		return false;
	if (!row.sum) {
		folded->zero_rows++;
	} else if (is_negative) {
		folded->negative_rows++;
	} else {
		*space = '\0';
		for (char *next = line; (next = strchr(next, ';'));)
			*next++ = '\0';
		g_array_append_val(folded->rows, row);
	}
	return true;
}

/* A name can start with `#`, or be just that, but its spaces are escaped or in quotes. */
static void take_line(struct folded *folded, char *line)
{
	char *space = strrchr(line, ' ');

	if (g_str_has_prefix(line, "# ") && space != line + 1)
		g_ptr_array_add(folded->notices, line);
	else if (*line && !(space && take_row(folded, line, space)))
		folded->unreadable_lines++;
}

static int by_frames(const struct folded_row *a, const struct folded_row *b)
{
	int order = memcmp(a->frames, b->frames, MIN(a->size, b->size));

	return order ? order : (a->size > b->size) - (a->size < b->size);
}

static size_t shared_size(const struct folded_row *a, const struct folded_row *b)
{
	size_t most = MIN(a->size, b->size);
	size_t size = 0;

	while (size < most && a->frames[size] == b->frames[size])
		size++;
	return size;
}

struct folded *folded_parse(const char *top)
{
	struct folded *folded = g_new0(struct folded, 1);

	folded->text = g_strdup(top);
	folded->rows = g_array_new(FALSE, FALSE, sizeof(struct folded_row));
	folded->notices = g_ptr_array_new();
	for (char *rest = folded->text; rest;)
		take_line(folded, strsep(&rest, "\n"));

	g_array_sort(folded->rows, (GCompareFunc)by_frames);
	for (unsigned i = 1; i < folded->rows->len; i++) {
		struct folded_row *row = &g_array_index(folded->rows, struct folded_row, i);

		row->shared = shared_size(row - 1, row);
	}
	return folded;
}
