/* Where a line of source starts to run in one copy. */
#include "resolver/site/position.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

/* One copy's share of its host's line table. */
struct share {
	struct host *host;
	Dwarf_Die die;
	struct extent extent;
};

static bool find_share(struct survey *survey, const struct copy *copy, struct share *share)
{
	if ((!copy->is_inlined && copy->holder.kind == SYMBOL_FRAGMENT) || copy->is_forwarder ||
	    copy->lacks_lines || copy->is_wrapper || copy->is_folded ||
	    !copy_die(copy, &share->die))
		return false;
	share->host = host_of(copy, &survey->host);
	if (!host_read_source(share->host))
		return false;
	share->extent = host_extent(share->host, &share->die);
	return true;
}

/* The step after the last one that a row stands for. */
static int row_end(const struct host *host, size_t row, int step)
{
	uint64_t end = row + 1 < host->rows->len
			       ? g_array_index(host->rows, struct row, row + 1).address
			       : UINT64_MAX;

	while (step < host->flow->count && host->flow->steps[step].address < end)
		step++;
	return step;
}

void lines_of_copy(struct survey *survey, const struct copy *copy, GArray *lines)
{
	struct share share;

	if (!find_share(survey, copy, &share))
		return;
	for (size_t i = 0; i < share.host->rows->len; i++) {
		const struct row *row = &g_array_index(share.host->rows, struct row, i);

		if (extent_holds(&share.extent, row))
			g_array_append_val(lines, row->line);
	}
}

/* A case of a jump table may start with a nop, as ppc64le's linker leaves them; that looks dead. */
static int first_step(const struct host *host, size_t row)
{
	const struct flow *flow = host->flow;
	int start = flow_find(flow, g_array_index(host->rows, struct row, row).address);
	int end = start < 0 ? start : row_end(host, row, start);

	for (int step = start; step < end; step++)
		if (step == flow->entry || flow->first_source[step + 1] > flow->first_source[step])
			return step;
	return start;
}

/* Returns the line's first row, or NULL if no statement starts on it. */
static const struct row *mark_rows(struct share *share, unsigned line, uint8_t *marks)
{
	const struct host *host = share->host;
	const struct row *first = NULL;

	for (size_t i = 0; i < host->rows->len; i++) {
		const struct row *row = &g_array_index(host->rows, struct row, i);
		bool is_on_line = row->line == line && extent_holds(&share->extent, row);
		bool is_site = is_on_line && (row->is_statement || host->style == ROWS_BY_LAYOUT) &&
			       host_gives_row(host, &share->die, row);
		bool is_other = host->style == ROWS_EXACT && row->is_statement && !is_on_line &&
				(row->is_hosts || extent_holds(&share->extent, row));
		int step = marks && (is_site || is_other) ? first_step(host, i) : -1;

		if (is_site && row->is_statement && !first)
			first = row;
		if (step >= 0 && is_other)
			marks[step] |= marks[step] & MARK_SITE ? MARK_NEW_AFTER : MARK_NEW_BEFORE;
		else if (step >= 0)
			marks[step] = (marks[step] & ~MARK_NEW_AFTER) | MARK_SITE;
	}
	return first;
}

/*
 * GCC drops some statement marks, as at the start of a function that it splits. Other code of such
 * a line may have been moved to where the line does not run, but its branches cannot have been.
 */
static GArray *find_branches(struct share *share, unsigned line)
{
	const struct host *host = share->host;
	GArray *branches = g_array_new(FALSE, FALSE, sizeof(int));

	for (size_t i = 0; host->style == ROWS_EXACT && i < host->rows->len; i++) {
		const struct row *row = &g_array_index(host->rows, struct row, i);
		int step = row->line == line ? flow_find(host->flow, row->address) : -1;

		if (step < 0 || !extent_holds(&share->extent, row) ||
		    !host_gives_row(host, &share->die, row))
			continue;
		for (int end = row_end(host, i, step); step < end; step++)
			if (host->flow->steps[step].transfer == TRANSFER_BRANCH)
				g_array_append_val(branches, step);
	}
	return branches;
}

/* Such a branch may also be shared with another line, so it is no site beside marked ones. */
static void note_bypass(struct survey *survey, const struct copy *copy, const GArray *branches,
			const uint8_t *marks)
{
	const struct flow *flow = survey->host->flow;

	for (size_t i = 0; i < branches->len; i++) {
		int step = g_array_index(branches, int, i);

		if (flow_avoids_sites(flow, marks, step)) {
			g_autofree char *where = copy_describe(copy, flow->steps[step].address);

			survey_note(survey,
				    "may miss runs of the line: the compiler left no mark on a way "
				    "to its code at %s; try the line before or after",
				    where);
			return;
		}
	}
}

static unsigned opening_line(const struct host *host)
{
	for (size_t i = 0; i < host->rows->len; i++) {
		const struct row *row = &g_array_index(host->rows, struct row, i);

		if (row->address == host->entry)
			return row->is_hosts ? row->line : 0;
	}
	return 0;
}

bool positions_of_line(struct survey *survey, const struct copy *copy, unsigned line,
		       GError **error)
{
	struct position position = {copy, .pc_kind = PC_LINE, .line = line};
	struct share share;

	if (!find_share(survey, copy, &share))
		return true;

	const struct flow *flow =
		share.host->flow && share.host->flow->is_whole ? share.host->flow : NULL;
	g_autofree uint8_t *marks = flow ? g_new0(uint8_t, flow->count) : NULL;
	const struct row *first = mark_rows(&share, line, marks);
	g_autoptr(GArray) branches = flow ? find_branches(&share, line) : NULL;

	if (!first && (!branches || !branches->len))
		return true;
	for (size_t i = 0; !first && i < branches->len; i++)
		marks[g_array_index(branches, int, i)] |= MARK_SITE;

	/* The line that opens a function is its entry, where no variable is in the frame yet. */
	if (!copy->is_inlined && line == opening_line(share.host))
		return copy->is_continuation || positions_of_entry(survey, copy, error);
	if (!flow) {
		g_autofree char *where = copy_describe(copy, first->address);

		survey_note(survey,
			    "the code around %s cannot be read, so only the first address of "
			    "the line is probed",
			    where);
		position.address = first->address;
		return survey_add(survey, position, error);
	}

	note_bypass(survey, copy, branches, marks);
	flow_once_per_run(flow, marks);
	for (int i = 0; i < flow->count; i++) {
		position.address = flow->steps[i].address;
		if ((marks[i] & MARK_SITE) && !survey_add(survey, position, error))
			return false;
	}
	return true;
}
