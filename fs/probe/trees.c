#include "fs/probe/trees.h"

#include "fs/probe/inspect.h"
#include "fs/probe/state/announce.h"
#include "fs/stream/tree_text.h"

bool probe_is_graph(const struct probe *probe)
{
	return probe->point.kind == POINT_GRAPH;
}

/* Neither end of a history ever moves back. */
static uint64_t revision_of(const struct journal *journal)
{
	return journal->events.start + chunk_log_end(&journal->events);
}

/* Needs the probe's lock. */
static void print(struct probe *probe, GString *text)
{
	const struct journal *journal = &probe->stream.journal;

	journal_print_trees(journal, text);
	probe->printed_tree =
		(struct printed_text){revision_of(journal), {text->len, g_string_hash(text)}};
}

void trees_print(struct probe *probe, GString *text)
{
	probe_inspect(probe, false);

	HOLD(probe);
	probe_catch_up(probe);
	print(probe, text);
}

struct text_digest trees_measure(struct probe *probe)
{
	g_autoptr(GString) text = g_string_new(NULL);
	HOLD(probe);

	probe_catch_up(probe);
	if (probe->printed_tree.revision != revision_of(&probe->stream.journal))
		print(probe, text);
	return probe->printed_tree.digest;
}
