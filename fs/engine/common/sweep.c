#include "fs/engine/common/sweep.h"

#include <fcntl.h>
#include <string.h>

#define OWNER_DIGITS 8
#define MOST_PASSES 5

/* Whether a "GROUP/EVENT" is of an owner who is dead. */
static bool is_left_over(const struct tracefs *tracefs, const char *name)
{
	if (!g_str_has_prefix(name, OWNER_PREFIX))
		return false;
	name += strlen(OWNER_PREFIX);
	return strspn(name, "0123456789abcdef") == OWNER_DIGITS && name[OWNER_DIGITS] == '/' &&
	       !tracefs_owner_alive(tracefs, g_ascii_strtoull(name, NULL, 16));
}

static bool sweep_listed(const struct tracefs *tracefs, const char *file, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	bool clean = true;

	/* Each line starts "p:GROUP/EVENT ", and one event may have many. */
	for (char **line = lines; *line; line++) {
		char *name = strchr(*line, ':');

		if (!name || !is_left_over(tracefs, ++name))
			continue;
		name[strcspn(name, " ")] = '\0';
		if (!tracefs_delete_event(tracefs, file, name) && errno == EBUSY)
			clean = false;
	}
	return clean;
}

/*
 * The kernel gives the list a page at a time, and finds its place again by counting lines. If
 * somebody deletes an earlier line meanwhile, it skips one. So a list is known to have been whole
 * only if the next one begins with it.
 */
static bool sweep_events(const struct tracefs *tracefs, const char *file)
{
	g_autofree char *text = tracefs_read(tracefs, file, NULL);
	bool clean = true;

	for (int pass = 0; text && pass < MOST_PASSES; pass++) {
		g_autofree char *swept = g_steal_pointer(&text);

		clean = sweep_listed(tracefs, file, swept);
		text = tracefs_read(tracefs, file, NULL);
		if (text && g_str_has_prefix(text, swept))
			break;
	}
	return clean;
}

bool sweep_leftovers(const struct tracefs *tracefs)
{
	bool clean = sweep_events(tracefs, "kprobe_events");

	clean &= sweep_events(tracefs, "uprobe_events");
	return clean;
}
