#include "resolver/common/nearest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define SHORTEST_PART 3

void nearest_begin(struct nearest *nearest, const char *typed)
{
	*nearest = (struct nearest){.typed = typed, .length = strlen(typed)};
}

/* Whether so many insertions, removals, changes and swaps make one the other, ignoring case. */
static bool within(const char *a, const char *b, unsigned edits)
{
	while (*a && (*a | 0x20) == (*b | 0x20) && *b) {
		a++;
		b++;
	}
	if (!*a || !*b)
		return strlen(*a ? a : b) <= edits;
	return edits-- &&
	       (within(a + 1, b + 1, edits) || within(a + 1, b, edits) || within(a, b + 1, edits) ||
		(a[0] == b[1] && a[1] == b[0] && within(a + 2, b + 2, edits)));
}

/* A slip of the fingers is nearer than a name that merely holds what was typed. */
static bool measure(const struct nearest *nearest, const char *name, size_t *cost)
{
	unsigned most = nearest->length > 4 ? 2 : 1;

	if (strlen(name) + most - nearest->length <= 2 * (size_t)most &&
	    within(nearest->typed, name, most)) {
		for (*cost = 0; !within(nearest->typed, name, *cost);)
			++*cost;
		return true;
	}
	*cost = strlen(name);
	return nearest->length >= SHORTEST_PART && strstr(name, nearest->typed);
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t cost;

	if (!measure(nearest, name, &cost))
		return;
	for (unsigned i = 0; i < nearest->count; i++)
		if (strcmp(nearest->best[i].name, name) == 0)
			return;

	unsigned at = nearest->count;
	for (; at && nearest->best[at - 1].cost > cost; at--)
		nearest->best[at] = nearest->best[at - 1];
	nearest->best[at].name = name;
	nearest->best[at].cost = cost;
	nearest->count = MIN(nearest->count + 1, NEAREST_COUNT);
}

char *nearest_end(const struct nearest *nearest)
{
	const char *names[NEAREST_COUNT + 1] = {NULL};

	for (unsigned i = 0; i < nearest->count; i++)
		names[i] = nearest->best[i].name;
	return nearest->count ? g_strjoinv(", ", (char **)names) : NULL;
}
