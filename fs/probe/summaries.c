/*
 * Sorting and printing 65,536 rows takes far longer than copying them, so a text is made from a
 * copy, without the probe's lock. `stat` wants only its size, which holds until the summary
 * changes.
 */
#include "fs/probe/summaries.h"

#include "fs/probe/inspect.h"
#include "fs/probe/state/announce.h"
#include "fs/summary/flame.h"
#include "fs/summary/summary_text.h"

bool summaries_have(struct probe *probe, enum summary_file file, GError **error)
{
	HOLD(probe);
	const struct aggregation *aggregation = summary_aggregation(probe->stream.summary);

	if (file == FILE_HIST && !aggregation->value_name)
		return refuse(error, ENOENT,
			      "this probe has no value and no duration; write the name of a "
			      "numeric field to value");
	if (file == FILE_FLAME && !aggregation->is_folded)
		return refuse(error, ENOENT,
			      "this probe does not count by stack; write kernel, user or both to "
			      "stack, and stack to by");
	return true;
}

static void take_counts(struct probe *probe)
{
	stream_take_counts(&probe->stream);
	probe_announce(probe);
}

static void draw_flame(const struct summary *summary, const char *title, GString *svg)
{
	const struct aggregation *aggregation = summary_aggregation(summary);
	g_autoptr(GString) top = g_string_new(NULL);

	summary_print_top(summary, top);
	flame_draw(top->str, title, aggregation->is_summed ? aggregation->value_name : "events",
		   svg);
}

static void (*const printers[SUMMARY_FILES])(const struct summary *summary, GString *text) = {
	[FILE_TOP] = summary_print_top,
	[FILE_HIST] = summary_print_histogram,
	[FILE_SUMMARY] = summary_print_table,
	[FILE_SUMMARY_JSON] = summary_print_json,
};

/* Needs the probe's lock, and lets go of it meanwhile. `text` is empty. */
static struct text_digest print(struct probe *probe, enum summary_file file, GString *text)
{
	const struct summary *summary = probe->stream.summary;
	uint64_t revision = summary_revision(summary);
	struct summary *copy =
		summary_copy(summary, file == FILE_HIST ? SUMMARY_WHOLE : SUMMARY_ALL);

	lock_release(&probe->lock);
	if (file == FILE_FLAME)
		draw_flame(copy, probe->path, text);
	else
		printers[file](copy, text);
	summary_free(copy);

	struct text_digest digest = {text->len, g_string_hash(text)};
	lock_take(&probe->lock);
	probe->printed[file] = (struct printed_text){revision, digest};
	return digest;
}

void summaries_print(struct probe *probe, enum summary_file file, GString *text)
{
	probe_inspect(probe, false);

	HOLD(probe);
	take_counts(probe);
	print(probe, file, text);
}

struct text_digest summaries_measure(struct probe *probe, enum summary_file file)
{
	g_autoptr(GString) text = g_string_new(NULL);
	HOLD(probe);

	take_counts(probe);
	if (probe->printed[file].revision == summary_revision(probe->stream.summary))
		return probe->printed[file].digest;
	return print(probe, file, text);
}

void summaries_restart(struct probe *probe)
{
	probe_count_missed(probe);

	HOLD(probe);
	stream_restart_summary(&probe->stream, SUMMARY_ALL);
	probe_announce(probe);
}
