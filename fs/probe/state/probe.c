#include "fs/probe/state/probe.h"

#include "fs/probe/state/internal.h"

struct probe *probe_ref(struct probe *probe)
{
	return g_atomic_rc_box_acquire(probe);
}

static void probe_clear(struct probe *probe)
{
	if (probe->number)
		stream_destroy(&probe->stream);
	settings_clear(&probe->settings);
	g_clear_pointer(&probe->process, scope_unref);
	g_clear_pointer(&probe->target_watch, target_watch_unref);
	g_clear_pointer(&probe->target, target_unref);
	g_free(probe->path);
	g_free(probe->function);
	g_free(probe->point_name);
	change_lock_clear(&probe->changing);
}

void probe_unref(struct probe *probe)
{
	g_atomic_rc_box_release_full(probe, (GDestroyNotify)probe_clear);
}

uint64_t probe_number(const struct probe *probe)
{
	return probe->number;
}
