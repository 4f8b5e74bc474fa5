/* Hidden fields and those of a span's start: their names, their refusals, and their events. */
#include "arch/machines.h"
#include "fs/event/format.h"
#include "fs/filter/filter_parse.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/tracepoint/bind_tracepoint.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

static const char format[] =
	"name: sample\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:1;\n"
	"\tfield:int pid;\toffset:24;\tsize:4;\tsigned:1;\n"
	"\tfield:int len;\toffset:28;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"\"\n";

static struct plan *plan_of(struct wanted_fields wanted, GError **error)
{
	owned(args) args = args_parse(&wanted, error);
	owned(plan) plan = plan_new(PLAN_TRACEPOINT);
	struct site *site = site_new();
	struct tracepoint_binder binder = tracepoint_binder(NULL);

	plan->arch = arch_running();
	site->function = g_strdup("sample");
	g_ptr_array_add(plan->sites, site);
	return args && bind_tracepoints(&binder, plan, (const char *[]){format}, args, error) &&
			       bind_finish(plan, args, error)
		       ? g_steal_pointer(&plan)
		       : NULL;
}

static struct plan *span_of(const char *args, const char *hidden, GError **error)
{
	owned(plan) plan = plan_of((struct wanted_fields){args, hidden, SPAN_END, NULL}, error);

	if (!plan ||
	    !(plan->start = plan_of((struct wanted_fields){args, hidden, SPAN_START, NULL}, error)))
		return NULL;
	return g_steal_pointer(&plan);
}

static void add_names(GString *text, const struct plan *plan)
{
	const struct site *site = plan->sites->pdata[0];

	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		g_string_append_printf(text, field->is_hidden ? "(%s) " : "%s ", field->name);
	}
	if (plan->wants_stack)
		g_string_append_printf(text, "[%s] ", plan->stack_name ?: "");
}

/* The start's fields, the end's, and what `args` shows. Hidden fields are in parentheses. */
static const char *const namings[][3] = {
	{"", "", "| comm_ pid len | comm_ pid len"},
	{"", "pid start.pid start.comm start.stack",
	 "(start.pid) (start.comm) [] | comm_ pid len | comm_ pid len"},
	{"start.len", "len:u8 start.len", "start.len | (len:u8) | start.len"},
	{" Start.len\r\nstart.COMM start.comm_ ", "",
	 "start.len start.comm start.comm_ | | Start.len start.COMM start.comm_"},
	{"start.$params pid", "start.len",
	 "start.comm_ start.pid start.len | pid | start.$params pid"},
	{"start.$pid", "start.pid", "start.$pid (start.pid) | | start.$pid"},
	{"len=start.pid $params", "len", "len | comm_ pid len_2 | len=start.pid $params"},
	{"len=start.pid len_2=start.len len", "",
	 "len len_2 | len_3 | len=start.pid len_2=start.len len"},
	{"pid=start.stack pid", "start.stack", "[pid] | pid_2 | pid=start.stack pid"},
};

START_TEST(test_names_are_unique_across_both_sides)
{
	owned(plan) plan = span_of(namings[_i][0], namings[_i][1], NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	add_names(text, plan->start);
	add_names(g_string_append(text, "| "), plan);
	g_string_append_printf(text, "| %s", plan->args);
	ck_assert_str_eq(text->str, namings[_i][2]);
}
END_TEST

static const char *const mistakes[][3] = {
	{"start.", "", "at character 7 of `start.`, expected a variable"},
	{"n=start.len:u7", "", "at character 13 of `n=start.len:u7`, expected a type"},
	{"start.size", "",
	 "no variable `size` at the start; there are: start.comm_ start.pid start.len"},
	{"", "size", "no variable `size` here; there are: comm pid len"},
	{"n=start.len n=len", "", "two fields are named n"},
	{"start.len=len", "", "kept for the start's fields"},
	{"start.time:x64", "", "start.time_ for a variable"},
	{"start.stack s=start.stack", "", "`s=start.stack` repeats `start.stack`"},
	{"", "start.$params", "cannot be a field's name"},
	{"", "\\5", "cannot be a field's name"},
};

START_TEST(test_a_mistake_is_refused_as_it_was_typed)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(span_of(mistakes[_i][0], mistakes[_i][1], &error));
	ck_assert_msg(strstr(error->message, mistakes[_i][2]), "%s", error->message);
}
END_TEST

START_TEST(test_without_since_start_is_a_variable)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(plan_of((struct wanted_fields){.args = "start.len"}, &error));
	ck_assert_msg(strstr(error->message, "no variable `start` here"), "%s", error->message);
}
END_TEST

START_TEST(test_a_refusal_lists_what_can_be_named)
{
	owned(plan) plan = span_of("len start.tid from=start.stack", "pid:u8 start.pid", NULL);
	g_autoptr(GError) error = NULL;
	struct selector selector;

	ck_assert(selector_find(plan, "start.pid", &selector, NULL));
	ck_assert(selector_find(plan, "from", &selector, NULL) && selector_is_stack(&selector));
	ck_assert(!selector_find(plan, "size", &selector, &error));
	ck_assert_str_eq(
		error->message,
		"there is no field size; the fields are start.tid from len time cpu comm tid "
		"function point probe stack duration pid ppid uid gid cgroup start.comm "
		"start.cpu start.time start.stack start.pid start.ppid start.uid start.gid "
		"start.cgroup, and args adds others");
}
END_TEST

/* Gives the site's numbers, in the order of its fields, these values. */
static struct site_values write_numbers(uint8_t *block, const struct site_layout *site,
					const uint64_t *numbers)
{
	for (unsigned i = 0; i < site->site->fields->len; i++)
		memcpy(block + site->record.fields[i].offset, &numbers[i],
		       site->record.fields[i].size);
	return (struct site_values){0, site->record.size, block};
}

static const char *const lines[ENCODINGS] = {
	[ENCODING_TEXT] =
		" sample/entry start.time=1.000000005 start.len=-2 start.stack=\"a;\\\"b\" "
		"pid=3 duration=9 stack=\"c\"\n",
	[ENCODING_JSON] =
		",\"args\":{\"start.time\":1.000000005,\"start.len\":-2,"
		"\"start.stack\":\"a;\\\"b\",\"pid\":3,\"duration\":9},\"stack\":\"c\"}\n",
};

START_TEST(test_an_event_shows_its_start_and_filters_by_what_it_hides)
{
	owned(plan) plan = span_of("pid start.time start.stack start.len", "len start.pid", NULL);
	owned(event_source) source = sample_source_new(event_layout_new(plan, NULL, "entry", 1));
	uint8_t blocks[2][64] = {0};
	struct record record = {
		.hit = write_numbers(blocks[0], source->layout->sites, (uint64_t[]){3, 4}),
		.begin = write_numbers(blocks[1], source->layout->start->sites,
				       (uint64_t[]){1000000005, -2, 6}),
		.duration = 9,
		.stack = "c",
		.start_stack = "a;\"b",
	};
	struct journal journal;

	journal_init(&journal, 1 << 20, false);
	ck_assert(filter_parse("len == 4 && start.pid == 6 && start.time > 1s && duration == 9",
			       plan, &source->filter, NULL));
	ck_assert_int_eq(sample_filter_share(source, 0), FILTER_IN_KERNEL);

	const struct event *event = event_source_build(source, &record, &journal);
	g_autofree char *line = g_malloc(format_bound(event) + 1);
	*format_event(&(struct formatter){.encoding = _i}, event, line) = '\0';
	ck_assert_msg(g_str_has_suffix(line, lines[_i]), "%s", line);

	record.duration = 8;
	ck_assert_ptr_null(event_source_build(source, &record, &journal));
	journal_destroy(&journal);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("start");
	TCase *tests = tcase_create("start");

	tcase_add_loop_test(tests, test_names_are_unique_across_both_sides, 0,
			    G_N_ELEMENTS(namings));
	tcase_add_loop_test(tests, test_a_mistake_is_refused_as_it_was_typed, 0,
			    G_N_ELEMENTS(mistakes));
	tcase_add_test(tests, test_without_since_start_is_a_variable);
	tcase_add_test(tests, test_a_refusal_lists_what_can_be_named);
	tcase_add_loop_test(tests, test_an_event_shows_its_start_and_filters_by_what_it_hides, 0,
			    ENCODINGS);
	suite_add_tcase(suite, tests);
	return suite;
}
