#include "fs/probe/plans/since.h"

#include "fs/probe/state/file_watcher.h"

static bool comes_before(const struct point *a, const struct point *b)
{
	if (a->kind != b->kind)
		return a->kind == POINT_ENTRY || b->kind == POINT_RETURN;
	return a->relative == b->relative && a->number < b->number;
}

struct span_start *since_open(struct probe_set *set, const char *path, const struct point *end,
			      GError **error)
{
	const struct point_finder *finder = &set->finder;
	owned(span_start) start = span_start_new();

	if (!finder->find(finder->data, path, &start->found, error))
		return NULL;
	start->is_earlier = comes_before(&start->found.point, end);

	/* The lease comes first, so that the file cannot change unnoticed once it is parsed. */
	int file = finder->open_file(finder->data, start->found.folder);
	if (file >= 0)
		start->lease = lease_ref(file_watcher_take_lease(set->watcher, file));
	start->target = finder->open_target(finder->data, start->found.folder, error);
	if (start->target)
		return g_steal_pointer(&start);
	since_close(set, start);
	return NULL;
}

bool since_refuse_rewritten(GError **error)
{
	g_clear_error(error);
	return refuse(error, EBUSY,
		      "the start's file was being written or replaced; write since again when that "
		      "is done");
}

bool since_watch(struct probe_set *set, struct span_start *start, const struct plan *plan,
		 GError **error)
{
	if (!is_leased_as_parsed(set, start->lease, plan))
		return since_refuse_rewritten(error);
	if (plan)
		start->watch = target_watch_new(plan, start->lease);
	return true;
}

void since_close(struct probe_set *set, struct span_start *start)
{
	if (start && start->lease)
		file_watcher_drop_lease(set->watcher, start->lease);
}

const char *since_why_outdated(struct probe_set *set, const struct span_start *start)
{
	const struct scope *process = start->found.process;

	if (process && scope_has_ended(process))
		return span_start_reason("its process has ended");

	owned_fd file =
		start->lease ? set->finder.open_file(set->finder.data, start->found.folder) : -1;
	return span_start_reason(target_watch_check(start->watch, file, process));
}

bool is_leased_as_parsed(struct probe_set *set, struct lease *lease, const struct plan *plan)
{
	struct stat parsed;

	if (lease && file_watcher_finds_broken(set->watcher, lease))
		return false;
	return !plan || plan->kind != PLAN_PROGRAM ||
	       (lease && fstat(plan->file, &parsed) == 0 &&
		parsed.st_dev == lease->identity.st_dev && parsed.st_ino == lease->identity.st_ino);
}
