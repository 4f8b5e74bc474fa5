/* The history has a tree's events together, each after those beneath it, and only whole trees. */
#include "fs/stream/tree_text.h"

#include "resolver/plan/follow.h"

#define INDENT 2

struct tree_printer {
	GString *text;
	struct formatter formatter;
	GString *lines[DEEPEST_IN_GRAPH + 2]; /* at each depth: those that await their caller's */
	bool may_lack_start;
};

static char *reserve(GString *text, size_t room)
{
	size_t length = text->len;

	return g_string_set_size(text, length + room)->str + length;
}

static void commit(GString *text, const char *end)
{
	g_string_truncate(text, end - text->str);
}

static void move_lines(GString *to, GString *from)
{
	g_string_append_len(to, from->str, (gssize)from->len);
	g_string_truncate(from, 0);
}

static void print_call(struct tree_printer *printer, const struct event *event)
{
	GString *lines = printer->lines[event->depth];
	size_t indent = (size_t)INDENT * event->depth;
	char *out = reserve(lines, indent + format_bound(event));

	commit(lines, format_tree_line(event, (char *)memset(out, ' ', indent) + indent));
	move_lines(lines, printer->lines[event->depth + 1]);
	if (event->depth)
		return;
	out = reserve(printer->text, format_bound(event));
	commit(printer->text, format_tree_heading(&printer->formatter, event, out));
	move_lines(printer->text, lines);
	if (printer->may_lack_start)
		g_string_append(printer->text, "# notice the tree above may have been cut: the "
					       "history has dropped its oldest events\n");
	printer->may_lack_start = false;
}

static void print_notice(struct tree_printer *printer, const struct event *event)
{
	char *out = reserve(printer->text, format_bound(event));

	commit(printer->text, format_event(&printer->formatter, event, out));
}

void journal_print_trees(const struct journal *journal, GString *text)
{
	struct tree_printer printer = {.text = text, .formatter.encoding = ENCODING_TEXT};
	struct cursor cursor = {0};
	uint64_t lost = cursor_seek(&cursor, &journal->events, journal->events.start);

	for (size_t i = 0; i < G_N_ELEMENTS(printer.lines); i++)
		printer.lines[i] = g_string_new(NULL);
	if (lost)
		print_notice(&printer, &(struct event){.kind = EVENT_LOST, .count = lost});
	printer.may_lack_start = lost;
	for (const struct event *event; (event = journal_peek(journal, &cursor, &lost));
	     cursor.at += event->size)
		(event->kind == EVENT_HIT ? print_call : print_notice)(&printer, event);
	cursor_release(&cursor);
	for (size_t i = 0; i < G_N_ELEMENTS(printer.lines); i++)
		g_string_free(printer.lines[i], TRUE);
}
