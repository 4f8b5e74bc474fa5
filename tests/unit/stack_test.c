/* Stacks that a kernel gives only by mischance. */
#include "fs/stack/stack.h"
#include "fs/stack/watched_stacks.h"
#include "tests/unit/suite.h"

START_TEST(test_frames_that_could_not_be_taken_are_said_to_be_missing)
{
	owned(plan) plan = plan_new(PLAN_KERNEL);
	struct site *site = site_new();
	struct call_chain chain = {.kernel.has_failed = true};
	unsigned kernel_frames;

	site->function = g_strdup("probed");
	site->on_return = true;
	g_ptr_array_add(plan->sites, site);

	struct stack_namer *namer = stack_namer_new(plan, NULL);
	ck_assert_str_eq(stack_name(namer, "", &chain, &kernel_frames), "[unavailable]");

	const uint64_t address = 0x1000;
	site->on_return = false;
	chain.kernel = (struct address_list){.addresses = &address, .length = 1, .is_cut = true};
	ck_assert_str_eq(stack_name(namer, "main", &chain, &kernel_frames),
			 "main;[truncated];[unknown]");
	stack_namer_free(namer);
}
END_TEST

/* Above the kernel's limit, so /proc knows neither. */
#define PARENT 5000001
#define CHILD 5000002

/* Without an inode, a file's name stands for its functions. */
static void map_at(struct tasks *tasks, uint64_t time, pid_t pid, uint64_t start, char *path)
{
	tasks_set_time(tasks, time);
	tasks_map(tasks, pid,
		  &(struct mapping){.start = start, .end = start + 0x1000, .path = path});
}

static void exec_at(struct tasks *tasks, uint64_t time, pid_t pid, char *path)
{
	tasks_set_time(tasks, time);
	tasks_exec(tasks, pid);
	map_at(tasks, time + 1, pid, 0x1000, path);
}

static struct tasks *tasks_with_child(void)
{
	g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(pid_t));
	struct tasks *tasks = tasks_new(NULL, none, true);

	exec_at(tasks, 10, PARENT, "/shell");
	tasks_set_time(tasks, 20);
	tasks_fork(tasks, PARENT, CHILD);
	return tasks;
}

static void assert_name_at(struct tasks *tasks, uint64_t time, uint64_t address,
			   const char *expected)
{
	tasks_look_back(tasks, time);
	ck_assert_str_eq(tasks_name_frame(tasks, CHILD, address), expected);
	tasks_look_back(tasks, TASKS_PRESENT);
}

START_TEST(test_a_start_gets_the_names_of_its_own_time_or_none)
{
	struct tasks *tasks = tasks_with_child();

	exec_at(tasks, 30, CHILD, "/first");
	map_at(tasks, 40, CHILD, 0x5000, "/plugin");
	map_at(tasks, 50, CHILD, 0x5000, "/other");
	assert_name_at(tasks, 15, 0x1000, "[unknown]");
	assert_name_at(tasks, 25, 0x1000, "[shell]");
	assert_name_at(tasks, 45, 0x1000, "[first]");
	assert_name_at(tasks, 45, 0x5000, "[unknown]");
	assert_name_at(tasks, 55, 0x5000, "[other]");

	tasks_exit(tasks, CHILD, CHILD);
	tasks_set_time(tasks, 60);
	tasks_fork(tasks, PARENT, CHILD);
	assert_name_at(tasks, 25, 0x1000, "[unknown]");
	assert_name_at(tasks, 45, 0x1000, "[first]");
	assert_name_at(tasks, TASKS_PRESENT, 0x1000, "[shell]");
	tasks_free(tasks);
}
END_TEST

START_TEST(test_a_counted_start_is_outdated_by_code_that_has_come_since)
{
	const uint64_t addresses[] = {0x1000, 0x5000};
	struct watched_stacks *watched = watched_stacks_new();
	struct tasks *tasks = tasks_with_child();

	map_at(tasks, 21, CHILD, 0x5000, "/plugin");
	exec_at(tasks, 30, CHILD, "/first");
	for (unsigned id = 0; id < G_N_ELEMENTS(addresses); id++) {
		tasks_look_back(tasks, 25);
		watched_stacks_add(
			watched, tasks, id,
			&(struct call_chain){.pid = CHILD,
					     .user = {.addresses = &addresses[id], .length = 1}});
		tasks_look_back(tasks, TASKS_PRESENT);
		watched_stacks_catch_up(watched, tasks, id, CHILD, 25);
	}
	ck_assert(watched_stacks_had_changed(watched, 0, 40));
	ck_assert(!watched_stacks_had_changed(watched, 1, 40));
	watched_stacks_free(watched);
	tasks_free(tasks);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("stack");
	TCase *tests = tcase_create("stack");

	tcase_add_test(tests, test_frames_that_could_not_be_taken_are_said_to_be_missing);
	tcase_add_test(tests, test_a_start_gets_the_names_of_its_own_time_or_none);
	tcase_add_test(tests, test_a_counted_start_is_outdated_by_code_that_has_come_since);
	suite_add_tcase(suite, tests);
	return suite;
}
