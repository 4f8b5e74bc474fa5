#include "fs/engine/tracer.h"

#include "fs/engine/instance.h"
#include "fs/system/namespaces.h"
#include "fs/system/process.h"

#include <stdlib.h>

#define LARGEST_SHARE ((size_t)4 << 20)
#define SMALLEST_SHARE ((size_t)64 << 10)
#define SHARES 48 /* a probe gets this fraction of what is left, so late ones get less */

struct tracer *tracer_new(struct tracefs *tracefs, struct resolver *resolver, size_t buffer,
			  size_t memory)
{
	struct tracer *tracer = g_new0(struct tracer, 1);
	g_autofree char *path = g_build_filename(tracefs->path, "per_cpu", NULL);
	g_autoptr(GDir) cpus = g_dir_open(path, 0, NULL);

	tracer->cpus = 1;
	for (const char *name; cpus && (name = g_dir_read_name(cpus));)
		tracer->cpus = MAX(tracer->cpus, strtoul(name + strlen("cpu"), NULL, 10) + 1);
	tracer->tracefs = tracefs;
	tracer->resolver = resolver;
	tracer->buffer = buffer;
	tracer->memory = memory;
	tracer->in_pid_namespace = namespace_hides_host_ids();
	tracer->clock_offset = namespace_clock_offset();
	tracer->supervisor = (struct supervisor_link){.tracefs = tracefs, .socket = -1};
	g_mutex_init(&tracer->supervisor.lock);
	g_mutex_init(&tracer->lock);
	return tracer;
}

void tracer_free(struct tracer *tracer)
{
	g_clear_pointer(&tracer->spare, instance_destroy);
	g_clear_pointer(&tracer->threads, g_array_unref);
	g_free(tracer->not_own);
	owned_close(&tracer->supervisor.socket);
	g_mutex_clear(&tracer->supervisor.lock);
	g_mutex_clear(&tracer->lock);
	g_free(tracer);
}

void tracer_learn_threads(struct tracer *tracer, const GArray *parsers)
{
	GString *filter = g_string_new(NULL);

	tracer->threads = process_threads(getpid());
	/* In the order in which they began, so that their ids make few ranges. */
	g_array_insert_vals(tracer->threads, 1, parsers->data, parsers->len);
	g_array_insert_val(tracer->threads, 1, tracer->supervisor.pid);
	if (tracer->in_pid_namespace) {
		/* Records carry the host's thread ids, which cannot be learnt from in here. */
		g_string_append(filter, "COMM != \"" TRACER_COMM "\" && COMM != \"" PARSER_COMM
					"\" && COMM != \"" SUPERVISOR_COMM "\"");
	} else {
		const pid_t *ids = &g_array_index(tracer->threads, pid_t, 0);

		for (unsigned first = 0, last; first < tracer->threads->len; first = last + 1) {
			last = first;
			while (last + 1 < tracer->threads->len && ids[last + 1] == ids[last] + 1)
				last++;
			g_string_append_printf(filter, "%s(common_pid > %d || common_pid < %d)",
					       first ? " && " : "", ids[last], ids[first]);
		}
	}
	tracer->not_own = g_string_free(filter, FALSE);
}

bool tracer_owns_thread(const struct tracer *tracer, pid_t thread)
{
	for (unsigned i = 0; i < tracer->threads->len; i++)
		if (g_array_index(tracer->threads, pid_t, i) == thread)
			return true;
	return false;
}

size_t tracer_reserve(struct tracer *tracer, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracer->lock);
	size_t left = (tracer->memory - tracer->memory_used) / tracer->cpus;
	size_t size = tracer->buffer ? tracer->buffer
				     : CLAMP(left / SHARES, SMALLEST_SHARE, LARGEST_SHARE);

	size = (size_t)1 << (g_bit_storage(size) - 1);
	if (size > left) {
		refuse(error, ENOSPC,
		       "the probes' buffers would pass the limit of %zu KiB; remove a probe, or "
		       "mount with a larger -o memory= or a smaller -o buffer=",
		       tracer->memory >> 10);
		return 0;
	}
	tracer->memory_used += size * tracer->cpus;
	return size;
}

void tracer_release(struct tracer *tracer, size_t bytes_per_cpu)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracer->lock);

	tracer->memory_used -= bytes_per_cpu * tracer->cpus;
}

size_t tracer_memory_used(struct tracer *tracer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracer->lock);

	return tracer->memory_used;
}
