#include "fs/engine/misses/hit_counts.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define PROFILE "kprobe_profile"

static const char *const bad_lists[] = {
	"  other 5 1\n  ours 7 2\n",
	"  ours 30 1\n  ours 30 1\n  ours 7 2\n",
};
static const char whole_list[] = "  ours 30 1\n  ours 7 2\n";

/* Gives the first reader a bad list, and later ones the whole. */
static void *serve_lists(void *bad_list)
{
	owned_fd pipe = open(PROFILE, O_WRONLY | O_CLOEXEC);

	dprintf(pipe, "%s", (const char *)bad_list);
	g_file_set_contents(PROFILE, whole_list, -1, NULL);
	return NULL;
}

static struct kernel_event *event_with_two_probes(void)
{
	struct kernel_event *event = kernel_event_new(EVENT_HITS);

	event->name = g_strdup("group/ours");
	g_ptr_array_add(event->defined, kernel_probe_new(NULL));
	g_ptr_array_add(event->defined, kernel_probe_new(NULL));
	return event;
}

START_TEST(test_a_list_with_a_row_skipped_or_repeated_is_read_again)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autoptr(GPtrArray) events =
		g_ptr_array_new_with_free_func((GDestroyNotify)kernel_event_free);
	struct tracefs tracefs = {.folder = AT_FDCWD, .batches = batches_new()};
	struct engine engine = {.tracefs = &tracefs};
	struct dynamic_events ours = {.engine = &engine, .events = events};

	g_ptr_array_add(events, event_with_two_probes());
	ck_assert(chdir(folder) == 0 && mkfifo(PROFILE, 0600) == 0);

	GThread *kernel = g_thread_new(NULL, serve_lists, (void *)bad_lists[_i]);
	g_autofree struct hit_counts *counts = hit_counts_read(&ours);
	g_thread_join(kernel);
	ck_assert_uint_eq(counts[0].hits, 30);
	ck_assert_uint_eq(counts[1].hits, 7);
	ck_assert_uint_eq(counts[0].missed, 1);
	ck_assert_uint_eq(counts[1].missed, 2);

	ck_assert(g_file_set_contents(PROFILE, bad_lists[_i], -1, NULL));
	ck_assert_ptr_null(hit_counts_read(&ours));

	ck_assert(unlink(PROFILE) == 0 && rmdir(folder) == 0);
	batches_free(tracefs.batches);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("hit_counts");
	TCase *tests = tcase_create("hit_counts");

	tcase_add_loop_test(tests, test_a_list_with_a_row_skipped_or_repeated_is_read_again, 0,
			    G_N_ELEMENTS(bad_lists));
	suite_add_tcase(suite, tests);
	return suite;
}
