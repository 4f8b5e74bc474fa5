/* The mount's part of engine.h. */
#include "fs/engine/engine.h"

#include "fs/engine/common/state.h"
#include "fs/engine/common/sweep.h"
#include "fs/engine/compile/lower.h"
#include "fs/engine/ring/instance.h"
#include "fs/engine/semaphore/sideband_thread.h"
#include "fs/engine/uretprobe.h"
#include "fs/system/comm.h"
#include "fs/system/namespaces.h"
#include "fs/system/process.h"

#include <stdlib.h>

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

struct engine *engine_open(size_t buffer, size_t memory, GError **error)
{
	struct tracefs *tracefs = tracefs_open(error);

	if (!tracefs)
		return NULL;

	struct engine *engine = g_new(struct engine, 1);
	*engine = (struct engine){
		.tracefs = tracefs,
		.supervisor = {.tracefs = tracefs, .socket = -1},
		.cpus = count_cpus(tracefs),
		.buffer = buffer,
		.memory = memory,
		.in_pid_namespace = namespace_hides_host_ids(),
		.clock_offset = namespace_clock_offset(),
	};
	g_mutex_init(&engine->supervisor.lock);
	g_mutex_init(&engine->lock);
	return engine;
}

void engine_close(struct engine *engine)
{
	g_clear_pointer(&engine->threads, g_array_unref);
	g_free(engine->not_own);
	owned_close(&engine->supervisor.socket);
	g_mutex_clear(&engine->supervisor.lock);
	g_mutex_clear(&engine->lock);
	tracefs_close(engine->tracefs);
	g_free(engine);
}

struct engine *engine_check(GString *text)
{
	g_autoptr(GError) error = NULL;
	struct engine *engine = engine_open(0, 0, &error);

	if (!engine) {
		g_string_append_printf(text, "tracefs no: %s\n", error->message);
		return NULL;
	}
	g_string_append(text, "tracefs yes\n");
	engine_describe(engine, text);
	return engine;
}

void engine_describe(const struct engine *engine, GString *text)
{
	tracefs_describe(engine->tracefs, text);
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
	return &tracefs_limits;
}

void engine_inform_resolver(const struct engine *engine, struct resolver_options *options)
{
	options->limits = engine_limits();
	options->tracefs = engine->tracefs->path;
	options->debugfs = engine->tracefs->debugfs_path;
	options->has_kprobes = engine->tracefs->has_kprobes;
	options->uretprobes_kill = uretprobes_kill_under_seccomp();
}

uint32_t engine_owner(const struct engine *engine)
{
	return engine->tracefs->owner;
}

bool engine_clean_up(struct engine *engine)
{
	g_clear_pointer(&engine->spare, instance_destroy);
	return sweep_leftovers(engine->tracefs);
}

void engine_set_supervisor(struct engine *engine, pid_t supervisor, int socket)
{
	engine->supervisor.pid = supervisor;
	engine->supervisor.socket = socket;
}

bool engine_serve_call(const struct engine *engine, int socket, int *held)
{
	return supervisor_serve(engine->tracefs, socket, held);
}

bool engine_start(struct engine *engine, GError **error)
{
	engine->sideband_thread = sideband_thread_new(engine, error);
	return engine->sideband_thread;
}

void engine_stop(struct engine *engine)
{
	g_clear_pointer(&engine->sideband_thread, sideband_thread_free);
}

void engine_learn_threads(struct engine *engine, const GArray *parsers)
{
	GString *filter = g_string_new(NULL);

	engine->threads = process_threads(getpid());
	/* In the order in which they began, so that their ids make few ranges. */
	g_array_insert_vals(engine->threads, 1, parsers->data, parsers->len);
	g_array_insert_val(engine->threads, 1, engine->supervisor.pid);
	if (engine->in_pid_namespace) {
		/* Records carry the host's thread ids, which cannot be learnt from in here. */
		g_string_append(filter, "COMM != \"" DAEMON_COMM "\" && COMM != \"" PARSER_COMM
					"\" && COMM != \"" SUPERVISOR_COMM "\"");
	} else {
		const pid_t *ids = &g_array_index(engine->threads, pid_t, 0);

		for (unsigned first = 0, last; first < engine->threads->len; first = last + 1) {
			last = first;
			while (last + 1 < engine->threads->len && ids[last + 1] == ids[last] + 1)
				last++;
			g_string_append_printf(filter, "%s(common_pid > %d || common_pid < %d)",
					       first ? " && " : "", ids[last], ids[first]);
		}
	}
	engine->not_own = g_string_free(filter, FALSE);
}

bool engine_owns_thread(const struct engine *engine, pid_t thread)
{
	for (unsigned i = 0; i < engine->threads->len; i++)
		if (g_array_index(engine->threads, pid_t, i) == thread)
			return true;
	return false;
}

size_t engine_memory_used(struct engine *engine)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	return engine->memory_used;
}

void engine_follow_cpus(struct engine *engine)
{
	sideband_thread_follow_cpus(engine->sideband_thread);
}

void engine_begin_shutdown(struct engine *engine)
{
	engine->is_closing = true;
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
