#include "fs/engine/attach/hit_counts.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define PROFILE "uprobe_profile"

static const char short_list[] = "  /bin/x other 5\n  /bin/x ours 7\n";
static const char whole_list[] = "  /bin/x ours 30\n  /bin/x ours 7\n";

/* Gives the first reader a list from which a row is missing, and later ones the whole. */
static void *serve_lists(G_GNUC_UNUSED void *data)
{
	owned_fd pipe = open(PROFILE, O_WRONLY | O_CLOEXEC);

	dprintf(pipe, "%s", short_list);
	g_file_set_contents(PROFILE, whole_list, -1, NULL);
	return NULL;
}

START_TEST(test_a_row_that_the_kernel_skipped_is_read_again)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(unsigned));
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	struct kernel_event event = {.name = "group/ours", .sites = sites};
	struct tracefs tracefs = {.folder = AT_FDCWD, .batches = batches_new()};
	struct engine engine = {.tracefs = &tracefs};
	struct dynamic_events ours = {.engine = &engine, .plan = plan, .events = events};

	for (unsigned site = 0; site < 2; site++) {
		g_ptr_array_add(plan->sites, site_new());
		g_array_append_val(sites, site);
	}
	g_ptr_array_add(events, &event);
	ck_assert(chdir(folder) == 0 && mkfifo(PROFILE, 0600) == 0);

	GThread *kernel = g_thread_new(NULL, serve_lists, NULL);
	g_autofree uint64_t *hits = hit_counts_read_sites(&ours);
	g_thread_join(kernel);
	ck_assert_uint_eq(hits[0], 30);
	ck_assert_uint_eq(hits[1], 7);

	struct hit_counts counts;
	ck_assert(hit_counts_read(&ours, &counts));
	ck_assert_uint_eq(counts.hits, 37);

	ck_assert(g_file_set_contents(PROFILE, short_list, -1, NULL));
	ck_assert(!hit_counts_read(&ours, &counts));

	ck_assert(unlink(PROFILE) == 0 && rmdir(folder) == 0);
	batches_free(tracefs.batches);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("hit_counts");
	TCase *tests = tcase_create("hit_counts");

	tcase_add_test(tests, test_a_row_that_the_kernel_skipped_is_read_again);
	suite_add_tcase(suite, tests);
	return suite;
}
