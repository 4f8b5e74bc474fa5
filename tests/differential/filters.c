/* Random filters against filter_passes. */
#include "fs/engine/compile/filter/filter_code.h"
#include "fs/filter/filter_parse.h"
#include "tests/differential/checks.h"
#include "tests/differential/subject.h"

#define RUNS 64

struct trial {
	const char *text;
	const struct filter *filter;
	enum filter_share share;
	bool is_plain;
};

/* Whether some stack, or a different one for each comparison, would give that result. */
static bool could_give(bool result, const struct filter *filter, const struct event *event)
{
	if (filter->kind == TEST_NOT)
		return could_give(!result, filter->left, event);
	if (filter->kind == (result ? TEST_AND : TEST_OR))
		return could_give(result, filter->left, event) &&
		       could_give(result, filter->right, event);
	if (filter->left)
		return could_give(result, filter->left, event) ||
		       could_give(result, filter->right, event);
	return filter->field.builtin == BUILTIN_STACK || filter_passes(filter, event) == result;
}

static void compare(const struct trial *trial, const struct event *event, bool is_sent)
{
	bool passes = filter_passes(trial->filter, event);

	if (passes && !is_sent)
		give_up("%s\nThe program rejects an event that passes.", trial->text);
	if (!passes && is_sent && trial->share == FILTER_IN_KERNEL)
		give_up("%s\nThe program sends an event that fails.", trial->text);
	if (!is_sent && trial->share == FILTER_IN_DAEMON)
		give_up("%s\nThe program rejects an event, and is said not to.", trial->text);
	if (trial->is_plain && is_sent != could_give(true, trial->filter, event))
		give_up("%s\nThe program sends an event that no stack lets pass.", trial->text);
}

static int compile(const struct rig *rig, const struct subject *subject, struct trial *trial)
{
	owned(code) code = rig_code(rig);
	struct label rejected = code_label(code);
	unsigned start = code_length(code);

	trial->share =
		emit_filter(code, trial->filter, subject->site, subject->clock_offset, rejected);
	if (code_length(code) - start > MOST_FILTER_INSTRUCTIONS)
		give_up("%s\nIt takes %u instructions.", trial->text, code_length(code) - start);
	if (trial->is_plain && !strstr(trial->text, "stack") && trial->share != FILTER_IN_KERNEL)
		give_up("%s\nIt is not all in the kernel.", trial->text);
	emit_constant(code, R0, 0);
	emit_result(code, 0);
	code_place(code, rejected);
	return rig_load(code, false, trial->text);
}

void check_filter(const struct rig *rig, struct tally *tally)
{
	owned(subject) subject = subject_new();
	struct trial trial;
	g_autofree char *text = subject_filter(subject, &trial.is_plain);
	owned(filter) filter = NULL;
	GError *error = NULL;

	if (!filter_parse(text, subject->layout->plan, &filter, &error))
		give_up("%s\n%s", text, error->message);
	trial.text = text;
	trial.filter = filter;

	owned_fd program = compile(rig, subject, &trial);
	memset(rig->scratch, 'a', sizeof(*rig->scratch));
	for (unsigned run = 0; run < RUNS; run++) {
		g_autofree struct event *event = subject_hit(subject, rig->scratch);

		rig_run(rig, program);

		bool is_sent = rig->inputs->results[0].is_reached;
		compare(&trial, event, is_sent);
		++*(is_sent ? &tally->yes : &tally->no);
	}
}
