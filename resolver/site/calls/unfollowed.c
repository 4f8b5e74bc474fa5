/*
 * A callee's probe is hit by all of its callers. Some functions are called so often that the whole
 * machine would feel it before the overhead guard could act, and they explain next to nothing. The
 * locks that sleep are not among them, since time goes there.
 */
#include "resolver/site/calls/unfollowed.h"

#include <string.h>

static const char *const kernel_hot[] = {
	"_raw_*",
	"*spin_lock*",
	"*spin_unlock*",
	"*queued_*_lock_slowpath",
	"rcu_*",
	"__rcu_*",
	"*srcu_read_*",
	"preempt_*",
	"*cond_resched*",
	"__might_*",
	"schedule",
	"*_bh_enable*",
	"*_bh_disable*",
	"mutex_unlock",
	"up_read",
	"up_write",
	"kfree",
	"kvfree",
	"kmem_cache_*",
	"kmalloc*",
	"__kmalloc*",
	"*slab_alloc*",
	"*slab_free*",
	"ktime_get*",
	"*sched_clock*",
	"*_mod_*_state",
	"mod_*_state",
	"*check_object_size",
	"__virt_addr_valid",
	"__list_*_valid*",
	"lock_acquire",
	"lock_release",
	"lock_is_held*",
	"__asan_*",
	"__kasan_*",
	"__sanitizer_*",
	"*_nofault*",
	"migrate_*able",
	"__srcu_*",
	NULL,
};

static const char *const kernel_reporting[] = {
	"*printk*", "*panic", "dump_stack*", "__warn*", "*_warn_*", "__ubsan_*", NULL,
};

static const char *const kernel_tracing[] = {
	"__traceiter_*", "__probestub_*", "__SCT__*",		"__bpf_trace_*",
	"perf_trace_*",	 "trace_event_*", "trace_raw_output_*", NULL,
};

static const char *const go_runtime[] = {
	"runtime.*",
	"runtime%2F*",
	"internal%2F*",
	NULL,
};

static bool matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (g_pattern_match_simple(*globs, name))
			return true;
	return false;
}

const char *why_unfollowed(const struct image *image, const struct symbol *function)
{
	const char *name = function->name;

	if (image->in_kernel && matches_any(name, kernel_hot))
		return "the whole kernel calls them all the time; name one in follow to have it";
	if (image->in_kernel && matches_any(name, kernel_reporting))
		return "they only report faults; name one in follow to have it";
	if (image->in_kernel && matches_any(name, kernel_tracing))
		return "they are part of tracing; name one in follow to have it";
	if (function->is_go && (!strchr(name, '.') || matches_any(name, go_runtime)))
		return "they are Go's runtime; name one in follow to have it";
	return NULL;
}
