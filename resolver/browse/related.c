/* As text, a name is `NAME\tPLACE`, and the note is a line without a name. */
#include "resolver/browse/related.h"

#include "resolver/common/file.h"
#include "resolver/common/name.h"

#include <limits.h>
#include <string.h>

static int compare_names(const void *first, const void *second, G_GNUC_UNUSED void *nothing)
{
	return strcmp(first, second);
}

struct related *related_new(void)
{
	struct related *related = g_atomic_rc_box_new0(struct related);

	related->places = g_tree_new_full(compare_names, NULL, g_free, g_free);
	return related;
}

struct related *related_ref(struct related *related)
{
	return g_atomic_rc_box_acquire(related);
}

static void related_clear(struct related *related)
{
	g_tree_unref(related->places);
	g_free(related->note);
}

void related_unref(struct related *related)
{
	g_atomic_rc_box_release_full(related, (GDestroyNotify)related_clear);
}

/* A path loses its `..`, so that no link leads out of the mount. */
static char *sound_place(const char *place)
{
	if (*place == '/' && strlen(place) < PATH_MAX / 2 && text_is_printable(place, ""))
		return g_canonicalize_filename(place, "/");
	return g_strdup(!*place || strcmp(place, PLACE_KERNEL) == 0 ? place : PLACE_UNKNOWN);
}

void related_add(struct related *related, const char *name, const char *place)
{
	if (name && *name && *name != '.' && !g_tree_lookup(related->places, name) &&
	    name_is_escaped(name))
		g_tree_insert(related->places, g_strdup(name), sound_place(place));
}

void related_note(struct related *related, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (!related->note)
		related->note = printable_copy(raw);
}

char *related_text(const struct related *related)
{
	GString *text = g_string_new(NULL);

	if (related->note)
		g_string_append_printf(text, "\t%s\n", related->note);
	for (GTreeNode *each = g_tree_node_first(related->places); each;
	     each = g_tree_node_next(each))
		g_string_append_printf(text, "%s\t%s\n", (char *)g_tree_node_key(each),
				       (char *)g_tree_node_value(each));
	return g_string_free(text, FALSE);
}

struct related *related_parse(const char *text)
{
	struct related *related = related_new();
	g_autofree char *copy = g_strdup(text);
	char *rest = copy;

	for (char *line; (line = next_line(&rest));) {
		const char *name = strsep(&line, "\t");

		if (line && *name)
			related_add(related, name, line);
		else if (line)
			related_note(related, "%s", line);
	}
	return related;
}
