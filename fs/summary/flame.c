/* Names come from traced programs, so they go only between tags, and only through put_text. */
#include "fs/summary/flame.h"

#include "fs/summary/flame_script.h"
#include "fs/summary/folded.h"
#include "resolver/common/name.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* In pixels. */
#define MARGIN 10
#define WIDTH 1180 /* of the lowest frame */
#define ROW_HEIGHT 17
#define HEADER_HEIGHT 56
#define PADDING 3
#define COLUMN_WIDTH                                                                               \
	7.25 /* monospace fonts are 0.6 times as wide as their size, or a little more */
#define TITLE_COLUMN_WIDTH 9.7
#define LEAST_FRAME_WIDTH 0.1
#define LEAST_TAPER 0.004

#define PARTS_OF_PIXEL 10000 /* a narrow frame must still be right when it is zoomed */
#define LEAST_LABEL_COLUMNS 3
#define MOST_NAME_COLUMNS 16384
#define MOST_DEPTH 600 /* two whole stacks of both kinds, and the other keys */
#define MOST_FRAME_BYTES ((size_t)4 << 20)
#define MOST_NOTICES 16

static const char style[] = "text{font:12px monospace;fill:#1a1a1a;white-space:pre}"
			    "#title{font-size:16px;font-weight:bold}"
			    ".note{fill:#555}"
			    "#frames{fill:#d4d4d4}"
			    "#frames text{pointer-events:none}"
			    "#frames g:hover rect{stroke:#000;stroke-width:.7}"
			    "#reset,#search{fill:#0b57d0;cursor:pointer}"
			    ".live #frames{cursor:pointer}"
			    ".caller rect{opacity:.45}"
			    ".found rect{fill:#c9a0ff}"
			    ".hidden{display:none}";

struct flame {
	const struct folded *folded;
	const char *unit;
	double taper; /* how much wider a frame must be for each one below it, or be merged */
	GString *frames;
	unsigned rows;
	unsigned __int128 widest_merged;
};

struct flame_frame {
	const char *name;
	unsigned __int128 left; /* the sum of what is drawn to its left */
	unsigned __int128 sum;
	unsigned depth;

	/* The rows that pass through it, and where in each the next frame's name starts. */
	const struct folded_row *first;
	const struct folded_row *end;
	size_t offset;
};

/* The bytes of the next character, or 0 if it is not to be shown. XML has no U+FFFE or U+FFFF. */
static size_t character_size(const char *text)
{
	size_t size = printable_length(text, strnlen(text, 4));

	return size == 3 && g_utf8_get_char(text) >= 0xfffe ? 0 : size;
}

/* Where to cut the text so that it takes at most `columns`. */
static const char *cut_at(const char *text, size_t columns)
{
	while (*text) {
		size_t size = character_size(text);
		size_t needed = size ? 1 : strlen("\\xff");

		needed += size > 1 && g_unichar_iswide(g_utf8_get_char(text));
		if (needed > columns)
			break;
		columns -= needed;
		text += MAX(size, 1);
	}
	return text;
}

static void put_text(GString *svg, const char *text, size_t columns)
{
	const char *end = cut_at(text, columns);

	if (*end)
		end = cut_at(text, columns - 1);
	for (size_t size; text < end; text += MAX(size, 1)) {
		size = character_size(text);
		if (!size)
			g_string_append_printf(svg, "\\x%02x", (unsigned char)*text);
		else if (*text == '<')
			g_string_append(svg, "&lt;");
		else if (*text == '>')
			g_string_append(svg, "&gt;");
		else if (*text == '&')
			g_string_append(svg, "&amp;");
		else
			g_string_append_len(svg, text, (gssize)size);
	}
	if (*end)
		g_string_append(svg, "…");
}

struct grouped_digits {
	char text[sizeof("340,282,366,920,938,463,463,374,607,431,768,211,455")];
};

static struct grouped_digits grouped(unsigned __int128 number)
{
	struct grouped_digits digits = {0};

	for (char *out = digits.text; number || out == digits.text; number /= 10) {
		if ((out - digits.text) % 4 == 3)
			*out++ = ',';
		*out++ = (char)('0' + number % 10);
	}
	g_strreverse(digits.text);
	return digits;
}

static double share(const struct flame *flame, unsigned __int128 sum)
{
	return (double)sum / (double)flame->folded->total;
}

/* In parts of a pixel. Both edges of a frame are rounded alike, so it stays within its caller. */
static long position(const struct flame *flame, unsigned __int128 sum)
{
	return lround((MARGIN + WIDTH * share(flame, sum)) * PARTS_OF_PIXEL);
}

/* A warm colour that depends on the name alone, light enough to write on. The hash is FNV-1a. */
static unsigned colour_of(const char *name)
{
	uint32_t hash = 2166136261;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 16777619;
	return (235 + hash % 21) << 16 | (120 + (hash >> 8) % 105) << 8 | (60 + (hash >> 20) % 45);
}

/* C++ and Go names are full of %20 and %2F. In a quoted string those are no escapes. */
static void put_label(GString *svg, const char *name, size_t columns)
{
	g_autofree char *label = g_strdup(name);
	bool has_escapes = !strchr(name, '"');
	char *out = label;

	for (; *name; name++) {
		if (has_escapes && (strncmp(name, "%20", 3) == 0 || strncmp(name, "%2F", 3) == 0)) {
			name += 2;
			*out++ = *name == '0' ? ' ' : '/';
		} else {
			*out++ = *name;
		}
	}
	*out = '\0';
	put_text(svg, label, columns);
}

/* What is not a frame of a stack is grey: the whole, and merged frames. */
static void put_frame(struct flame *flame, const struct flame_frame *frame, bool is_grey)
{
	GString *svg = flame->frames;
	long x = position(flame, frame->left);
	long width = position(flame, frame->left + frame->sum) - x;
	long hundredths = lround(10000 * share(flame, frame->sum));
	double columns = ((double)width / PARTS_OF_PIXEL - 2 * PADDING) / COLUMN_WIDTH;
	int y = -(int)(frame->depth + 1) * ROW_HEIGHT;

	g_string_append(svg, "<g><title>");
	put_text(svg, frame->name, MOST_NAME_COLUMNS);
	g_string_append_c(svg, '\n');
	put_text(svg, flame->unit, 64);
	g_string_append_printf(
		svg,
		": %s (%ld.%02ld%%)</title>"
		"<rect x=\"%ld.%04ld\" y=\"%d\" width=\"%ld.%04ld\" height=\"%d\" rx=\"2\"",
		grouped(frame->sum).text, hundredths / 100, hundredths % 100, x / PARTS_OF_PIXEL,
		x % PARTS_OF_PIXEL, y, width / PARTS_OF_PIXEL, width % PARTS_OF_PIXEL,
		ROW_HEIGHT - 1);
	if (!is_grey)
		g_string_append_printf(svg, " fill=\"#%06x\"", colour_of(frame->name));
	g_string_append_printf(svg, "/><text x=\"%ld\" y=\"%d\">", x / PARTS_OF_PIXEL + PADDING,
			       y + 12);
	if (columns >= LEAST_LABEL_COLUMNS)
		put_label(svg, frame->name, (size_t)columns);
	g_string_append(svg, "</text></g>\n");
	flame->rows = MAX(flame->rows, frame->depth + 1);
}

/* The one whose rows begin at `first`. */
static struct flame_frame callee_of(const struct flame_frame *caller,
				    const struct folded_row *first)
{
	struct flame_frame callee = {.name = first->frames + caller->offset,
				     .depth = caller->depth + 1,
				     .first = first,
				     .end = first};

	callee.offset = caller->offset + strlen(callee.name) + 1;
	do
		callee.sum += callee.end++->sum;
	while (callee.end < caller->end && callee.end->shared >= callee.offset);
	return callee;
}

static void put_merged(struct flame *flame, struct flame_frame merged, size_t count)
{
	g_autofree char *name = g_strdup_printf("(%s merged)", grouped(count).text);

	merged.name = name;
	put_frame(flame, &merged, true);
}

/* False once the picture is too large. */
static bool put_callees(struct flame *flame, const struct flame_frame *caller)
{
	struct flame_frame merged = {.left = caller->left, .depth = caller->depth + 1};
	const struct folded_row *row = caller->first;
	size_t merged_count = 0;

	while (row < caller->end && row->size == caller->offset)
		row++;
	while (row < caller->end) {
		struct flame_frame callee = callee_of(caller, row);

		row = callee.end;
		if (callee.depth > MOST_DEPTH ||
		    WIDTH * share(flame, callee.sum) <
			    LEAST_FRAME_WIDTH + flame->taper * callee.depth) {
			flame->widest_merged = MAX(flame->widest_merged, callee.sum);
			merged.sum += callee.sum;
			merged_count++;
			continue;
		}
		callee.left = merged.left;
		merged.left += callee.sum;
		put_frame(flame, &callee, false);
		if (flame->frames->len > MOST_FRAME_BYTES || !put_callees(flame, &callee))
			return false;
	}
	if (merged_count)
		put_merged(flame, merged, merged_count);
	return flame->frames->len <= MOST_FRAME_BYTES;
}

/* Merges ever wider frames until the rest fit, the deep ones first. */
static void put_frames(struct flame *flame)
{
	const GArray *rows = flame->folded->rows;
	struct flame_frame all = {.name = "all",
				  .sum = flame->folded->total,
				  .first = &g_array_index(rows, struct folded_row, 0),
				  .end = &g_array_index(rows, struct folded_row, rows->len)};

	for (;; flame->taper = MAX(2 * flame->taper, LEAST_TAPER)) {
		g_string_truncate(flame->frames, 0);
		flame->rows = 0;
		flame->widest_merged = 0;
		put_frame(flame, &all, true);
		if (put_callees(flame, &all))
			return;
	}
}

#define add_note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static void note_left_out(GPtrArray *notes, const struct folded *folded)
{
	if (!folded->rows->len)
		add_note(notes, "Nothing to draw: top has no %s.",
			 folded->zero_rows || folded->negative_rows ? "sum above 0" : "rows");
	if (folded->zero_rows)
		add_note(notes, "Left out: %s row%s with a sum of 0.",
			 grouped(folded->zero_rows).text, folded->zero_rows == 1 ? "" : "s");
	if (folded->negative_rows)
		add_note(notes, "Left out: %s row%s with a negative sum, -%s in all.",
			 grouped(folded->negative_rows).text, folded->negative_rows == 1 ? "" : "s",
			 grouped(folded->negative_total).text);
	if (folded->unreadable_lines)
		add_note(notes, "Left out: %s line%s without a number that can be added.",
			 grouped(folded->unreadable_lines).text,
			 folded->unreadable_lines == 1 ? "" : "s");
}

static GPtrArray *notes_of(const struct flame *flame)
{
	const GPtrArray *notices = flame->folded->notices;
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

	note_left_out(notes, flame->folded);
	if (flame->widest_merged)
		add_note(notes,
			 "Frames too narrow or too deep to draw are merged into grey ones; the "
			 "widest had a sum of %s. top has them all.",
			 grouped(flame->widest_merged).text);
	for (unsigned i = 0; i < MIN(notices->len, MOST_NOTICES); i++)
		g_ptr_array_add(notes, g_strdup(notices->pdata[i]));
	if (notices->len > MOST_NOTICES)
		add_note(notes, "Further # lines of top: %u.", notices->len - MOST_NOTICES);
	return notes;
}

static void put_opening(GString *svg, const char *title, unsigned height)
{
	g_string_append_printf(
		svg,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\">\n<title>",
		WIDTH + 2 * MARGIN, height, WIDTH + 2 * MARGIN, height);
	put_text(svg, title, MOST_NAME_COLUMNS);
	g_string_append_printf(svg,
			       "</title>\n<style>%s</style>\n"
			       "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
			       style);
}

static void put_note(GString *svg, const char *note, unsigned y)
{
	g_string_append_printf(svg, "<text class=\"note\" x=\"%d\" y=\"%u\">", MARGIN, y);
	put_text(svg, note, (size_t)(WIDTH / COLUMN_WIDTH));
	g_string_append(svg, "</text>\n");
}

/* The script shows the controls. */
static void put_total_and_controls(GString *svg, const struct flame *flame)
{
	g_string_append_printf(svg, "<text class=\"note\" x=\"%d\" y=\"44\">", MARGIN);
	put_text(svg, flame->unit, 40);
	g_string_append_printf(svg,
			       ": %s</text>\n"
			       "<text id=\"reset\" class=\"hidden\" x=\"%d\" y=\"44\" "
			       "text-anchor=\"middle\">Reset zoom</text>\n"
			       "<text id=\"search\" x=\"%d\" y=\"44\" text-anchor=\"end\"/>\n",
			       grouped(flame->folded->total).text, MARGIN + WIDTH / 2,
			       MARGIN + WIDTH);
}

static void put_header(GString *svg, const struct flame *flame, const char *title,
		       const GPtrArray *notes)
{
	g_string_append_printf(
		svg,
		"<g id=\"header\"><rect width=\"100%%\" height=\"%u\" fill=\"#fff\"/>\n"
		"<text id=\"title\" x=\"%d\" y=\"24\">",
		HEADER_HEIGHT + notes->len * ROW_HEIGHT, MARGIN);
	put_text(svg, title, (size_t)(WIDTH / TITLE_COLUMN_WIDTH));
	g_string_append(svg, "</text>\n");
	for (unsigned i = 0; i < notes->len; i++)
		put_note(svg, notes->pdata[i], HEADER_HEIGHT + 5 + i * ROW_HEIGHT);
	if (flame->rows)
		put_total_and_controls(svg, flame);
	g_string_append(svg, "</g>\n");
}

/* The frames rise from `base`. The script fills in the line below them. */
static void put_graph(GString *svg, const struct flame *flame, unsigned base)
{
	char column[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append_printf(svg, "<g id=\"frames\" transform=\"translate(0 %u)\">\n", base);
	g_string_append_len(svg, flame->frames->str, (gssize)flame->frames->len);
	g_string_append_printf(svg,
			       "</g>\n<text id=\"detail\" x=\"%d\" y=\"%u\"/>\n<script><![CDATA[\n"
			       "const margin = %d, width = %d, column = %s, padding = %d;\n"
			       "%s]]></script>\n",
			       MARGIN, base + ROW_HEIGHT, MARGIN, WIDTH,
			       g_ascii_dtostr(column, sizeof(column), COLUMN_WIDTH), PADDING,
			       flame_script);
}

void flame_draw(const char *top, const char *title, const char *unit, GString *svg)
{
	owned(folded) folded = folded_parse(top);
	g_autoptr(GString) frames = g_string_new(NULL);
	struct flame flame = {.folded = folded, .unit = unit, .frames = frames};

	if (folded->rows->len)
		put_frames(&flame);

	g_autoptr(GPtrArray) notes = notes_of(&flame);
	unsigned base = HEADER_HEIGHT + (notes->len + flame.rows) * ROW_HEIGHT;

	put_opening(svg, title, base + ROW_HEIGHT + MARGIN);
	put_header(svg, &flame, title, notes);
	if (flame.rows)
		put_graph(svg, &flame, base);
	g_string_append(svg, "</svg>\n");
}
