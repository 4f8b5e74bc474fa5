#include "fs/engine/attach/hit_counts.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define PROFILE "uprobe_profile"

static const char *const bad_lists[] = {
	"  /bin/x other 5\n  /bin/x ours 7\n",
	"  /bin/x ours 30\n  /bin/x ours 30\n  /bin/x ours 7\n",
};
static const char whole_list[] = "  /bin/x ours 30\n  /bin/x ours 7\n";

/* Gives the first reader a bad list, and later ones the whole. */
static void *serve_lists(void *bad_list)
{
	owned_fd pipe = open(PROFILE, O_WRONLY | O_CLOEXEC);

	dprintf(pipe, "%s", (const char *)bad_list);
	g_file_set_contents(PROFILE, whole_list, -1, NULL);
	return NULL;
}

/* With a probe for each of two new sites. */
static struct kernel_event *new_event(struct plan *plan)
{
	struct kernel_event *event = kernel_event_new(EVENT_HITS);

	event->name = g_strdup("group/ours");
	for (unsigned site = 0; site < 2; site++) {
		g_ptr_array_add(plan->sites, site_new());

		struct kernel_probe *probe = kernel_probe_new(plan->sites->pdata[site]);
		g_array_append_val(probe->sites, site);
		g_ptr_array_add(event->defined, probe);
	}
	return event;
}

START_TEST(test_a_list_with_a_row_skipped_or_repeated_is_read_again)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	g_autoptr(GPtrArray) events =
		g_ptr_array_new_with_free_func((GDestroyNotify)kernel_event_free);
	struct tracefs tracefs = {.folder = AT_FDCWD, .batches = batches_new()};
	struct engine engine = {.tracefs = &tracefs};
	struct dynamic_events ours = {.engine = &engine, .plan = plan, .events = events};

	g_ptr_array_add(events, new_event(plan));
	ck_assert(chdir(folder) == 0 && mkfifo(PROFILE, 0600) == 0);

	GThread *kernel = g_thread_new(NULL, serve_lists, (void *)bad_lists[_i]);
	g_autofree struct hit_counts *counts = hit_counts_read(&ours);
	g_thread_join(kernel);
	ck_assert_uint_eq(counts[0].hits, 30);
	ck_assert_uint_eq(counts[1].hits, 7);

	g_autofree uint64_t *hits = hit_counts_read_sites(&ours);
	ck_assert_uint_eq(hits[0], 30);
	ck_assert_uint_eq(hits[1], 7);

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
