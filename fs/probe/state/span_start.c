#include "fs/probe/state/span_start.h"

struct span_start *span_start_new(void)
{
	return g_atomic_rc_box_new0(struct span_start);
}

struct span_start *span_start_ref(struct span_start *start)
{
	return g_atomic_rc_box_acquire(start);
}

static void span_start_clear(struct span_start *start)
{
	g_free(start->found.path);
	g_free(start->found.folder);
	g_free(start->found.function);
	g_clear_pointer(&start->found.process, scope_unref);
	g_clear_pointer(&start->target, target_unref);
	g_clear_pointer(&start->lease, lease_unref);
	g_clear_pointer(&start->watch, target_watch_unref);
}

void span_start_unref(struct span_start *start)
{
	g_atomic_rc_box_release_full(start, (GDestroyNotify)span_start_clear);
}

struct scope *span_start_scope(const struct span_start *start, struct scope *scope)
{
	return start->found.process ?: scope;
}

const char *span_start_reason(const char *reason)
{
	g_autofree char *marked = reason ? g_strconcat("since: ", reason, NULL) : NULL;

	return g_intern_string(marked);
}
