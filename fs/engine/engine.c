/* The mount's part of engine.h. */
#include "fs/engine/engine.h"

#include "fs/engine/bpf/map.h"
#include "fs/engine/bpf/permission.h"
#include "fs/engine/calls/sweeper.h"
#include "fs/engine/common/state.h"
#include "fs/engine/common/sweep.h"
#include "fs/engine/compile/scratch.h"
#include "fs/engine/compile/value/limits.h"
#include "fs/engine/scope/own.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/engine/sideband/sideband_thread.h"
#include "fs/engine/timer/ticker.h"
#include "fs/engine/uretprobe.h"
#include "fs/system/mounts.h"
#include "fs/system/namespaces.h"
#include "fs/system/process.h"

#include <stdlib.h>
#include <sys/epoll.h>

struct engine_batch {
	struct batch inner;
};

static unsigned count_cpus(const struct tracefs *tracefs)
{
	g_autofree char *path = g_build_filename(tracefs->path, "per_cpu", NULL);
	g_autoptr(GDir) cpus = g_dir_open(path, 0, NULL);
	unsigned count = 1;

	for (const char *name; cpus && (name = g_dir_read_name(cpus));)
		count = MAX(count, strtoul(name + strlen("cpu"), NULL, 10) + 1);
	return count;
}

static struct engine *engine_new(size_t buffer, size_t memory, GError **error)
{
	struct tracefs *tracefs = tracefs_open(error);

	if (!tracefs)
		return NULL;

	struct engine *engine = g_new(struct engine, 1);
	*engine = (struct engine){
		.tracefs = tracefs,
		.supervisor = {.tracefs = tracefs, .socket = -1},
		.cpus = count_cpus(tracefs),
		.idle_bells = -1,
		.buffer = buffer,
		.memory = memory,
		.uretprobes_kill = uretprobes_kill_under_seccomp(),
		.in_pid_namespace = namespace_hides_host_ids(),
		.clock_offset = namespace_clock_offset(),
	};
	object_name_set(tracefs->owner);
	g_mutex_init(&engine->supervisor.lock);
	g_mutex_init(&engine->lock);
	g_mutex_init(&engine->unwinder_lock);
	return engine;
}

struct engine *engine_open(size_t buffer, size_t memory, GError **error)
{
	owned(engine) engine = engine_new(buffer, memory, error);

	return engine && features_detect(&engine->features, error) ? g_steal_pointer(&engine)
								   : NULL;
}

void engine_close(struct engine *engine)
{
	g_clear_pointer(&engine->own, own_free);
	g_free(engine->task_layout);
	g_free(engine->parent_layout);
	g_free(engine->cgroup_layout);
	g_free(engine->user_layout);
	g_clear_pointer(&engine->kernel_scratch[false], scratch_pool_free);
	g_clear_pointer(&engine->uprobe_scratch[false], scratch_pool_free);
	owned_close(&engine->supervisor.socket);
	owned_close(&engine->idle_bells);
	g_mutex_clear(&engine->supervisor.lock);
	g_mutex_clear(&engine->lock);
	g_mutex_clear(&engine->unwinder_lock);
	tracefs_close(engine->tracefs);
	g_free(engine);
}

struct engine *engine_check(GString *text)
{
	g_autoptr(GError) error = NULL;
	owned(engine) engine = engine_new(0, 0, &error);

	if (!engine) {
		g_string_append_printf(text, "tracefs no: %s\n", error->message);
		return NULL;
	}
	g_string_append(text, "tracefs yes\n");
	if (!features_detect(&engine->features, &error)) {
		tracefs_describe(engine->tracefs, text);
		g_string_append_printf(text, "bpf_events no: %s\n", error->message);
		return NULL;
	}
	engine_describe(engine, text);
	return g_steal_pointer(&engine);
}

static bool has_cgroup2(void)
{
	g_autoptr(GArray) mounts = mounts_read();

	for (unsigned i = 0; i < mounts->len; i++)
		if (strcmp(g_array_index(mounts, struct mount, i).type, "cgroup2") == 0)
			return true;
	return false;
}

static void add_ability(GString *text, const char *key, bool is_there, const char *otherwise)
{
	g_string_append_printf(text, "%s %s%s\n", key,
			       is_there ? "yes" : "no: ", is_there ? "" : otherwise);
}

void engine_describe(const struct engine *engine, GString *text)
{
	g_autofree char *memlock = memlock_obstacle();

	tracefs_describe(engine->tracefs, text);
	g_string_append(text, "bpf_events yes\n");
	add_ability(text, "bpf_memory", !memlock, memlock);
	add_ability(text, "page_faults", engine->features.has_sleepable_uprobes,
		    "before Linux 6.0, a value on a program's page that is not resident is ?");
	add_ability(text, "cgroup2", has_cgroup2(),
		    "a cgroup scope needs cgroup v2; mount it, as with mount -t cgroup2 none DIR");
}

bool engine_has_kprobes(const struct engine *engine)
{
	return engine->tracefs->has_kprobes;
}

bool engine_has_uprobes(const struct engine *engine)
{
	return engine->tracefs->has_uprobes;
}

const struct engine_limits *engine_limits(void)
{
	return &bpf_limits;
}

void engine_inform_resolver(const struct engine *engine, struct resolver_options *options)
{
	options->limits = engine_limits();
	options->tracefs = engine->tracefs->path;
	options->debugfs = engine->tracefs->debugfs_path;
	options->has_kprobes = engine->tracefs->has_kprobes;
	options->uretprobes_kill = engine->uretprobes_kill;
}

uint32_t engine_owner(const struct engine *engine)
{
	return engine->tracefs->owner;
}

bool engine_clean_up(struct engine *engine)
{
	supervisor_finish();
	return sweep_leftovers(engine->tracefs);
}

void engine_set_supervisor(struct engine *engine, pid_t supervisor, int socket)
{
	engine->supervisor.pid = supervisor;
	engine->supervisor.socket = socket;
}

bool engine_serve_call(int socket, int *held)
{
	return supervisor_serve(socket, held);
}

bool engine_start(struct engine *engine, unsigned parsers, GError **error)
{
	if (engine->in_pid_namespace && !(engine->task_layout = task_layout_find(error)))
		return false;
	engine->own = own_new(engine, parsers, error);
	if (!engine->own)
		return false;
	engine->idle_bells = epoll_create1(EPOLL_CLOEXEC);
	if (engine->idle_bells < 0)
		return refuse_from_kernel(error, errno, "wait for events");
	engine->sideband_thread = sideband_thread_new(engine, error);
	engine->sweeper = engine->sideband_thread ? sweeper_new(engine, error) : NULL;
	return engine->sweeper;
}

void engine_stop(struct engine *engine)
{
	g_clear_pointer(&engine->sweeper, sweeper_free);
	g_clear_pointer(&engine->sideband_thread, sideband_thread_free);
}

pid_t *engine_parser_pids(const struct engine *engine)
{
	return own_parser_pids(engine->own);
}

bool engine_owns_thread(const struct engine *engine, pid_t thread)
{
	return own_has_thread(engine->own, thread);
}

size_t engine_memory_used(struct engine *engine)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	return engine->ring_usage.bytes;
}

void engine_follow_cpus(struct engine *engine)
{
	sideband_thread_follow_cpus(engine->sideband_thread);
	tickers_follow_cpus();
}

struct engine_batch *engine_batch_begin(struct engine *engine, unsigned sites)
{
	struct engine_batch *batch = g_new(struct engine_batch, 1);

	batch_begin(&batch->inner, engine->tracefs->batches);
	batch_set_size(sites);
	return batch;
}

void engine_batch_end(struct engine_batch *batch)
{
	batch_end(&batch->inner);
	g_free(batch);
}

bool engine_is_busy(struct engine *engine)
{
	return batches_have_large(engine->tracefs->batches);
}

void engine_hold_back(struct engine *engine, bool on)
{
	batches_hold_back(engine->tracefs->batches, on);
}
