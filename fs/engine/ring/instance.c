#include "fs/engine/ring/instance.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define REMOVAL_TRIES 10
#define PAUSE_BETWEEN_TRIES_US 10000

/* An instance starts with the top level's options, whatever another tool made of those. */
static const char *const options[][2] = {
	{"overwrite", "1"},	  {"block", "0"},      {"stacktrace", "0"}, {"userstacktrace", "0"},
	{"disable_on_free", "0"}, {"record-cmd", "0"}, /* these two would hook the scheduler */
	{"record-tgid", "0"},
};

bool instance_set(const struct instance *instance, const char *file, const char *value,
		  GError **error)
{
	g_autofree char *path = g_build_filename(instance->path, file, NULL);

	return tracefs_write(instance->engine->tracefs, path, value) ||
	       refuse_from_kernel(error, errno, "write %.200s to %s", value, path);
}

bool instance_switch(const struct instance *instance, struct lease *lease, const char *event,
		     bool on, GError **error)
{
	g_autofree char *path = g_build_filename(instance->path, "events", event, "enable", NULL);

	return supervisor_switch(&instance->engine->supervisor, lease, path, on) ||
	       refuse_from_kernel(error, errno, "write %d to %s", on, path);
}

char *instance_get(const struct instance *instance, const char *file)
{
	g_autofree char *path = g_build_filename(instance->path, file, NULL);

	return tracefs_read(instance->engine->tracefs, path, NULL);
}

int instance_open(const struct instance *instance, const char *file, int flags)
{
	g_autofree char *path = g_build_filename(instance->path, file, NULL);

	return openat(instance->engine->tracefs->folder, path, flags | O_CLOEXEC);
}

static struct instance *instance_new(struct engine *engine, GError **error)
{
	g_autofree char *name = tracefs_new_name(engine->tracefs);
	owned(instance) instance = g_new0(struct instance, 1);

	instance->engine = engine;
	instance->path = g_build_filename("instances", name, NULL);
	if (!supervisor_make_folder(&engine->supervisor, instance->path)) {
		refuse_from_kernel(error, errno, "make a trace instance");
		return NULL;
	}
	/*
	 * The top-level buffer grows to its proper size on the first use of events. On 6.1 sizing
	 * any instance before that cancels it, and leaves other tools with 7 KB. This is such a
	 * use.
	 */
	if (!instance_set(instance, "set_event", "\n", error) ||
	    !instance_set(instance, "trace_clock", "mono", error) ||
	    !instance_set(instance, "buffer_percent", "0", error))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		g_autofree char *file = g_strconcat("options/", options[i][0], NULL);

		/* Kernels differ in which options an instance has. */
		instance_set(instance, file, options[i][1], NULL);
	}

	g_autofree char *kilobytes = instance_get(instance, "buffer_subbuf_size_kb");
	instance->page_size =
		kilobytes ? strtoul(kilobytes, NULL, 10) << 10 : (size_t)getpagesize();
	return g_steal_pointer(&instance);
}

void instance_destroy(struct instance *instance)
{
	/* A parser that is being started holds copies of its descriptors for a moment. */
	for (int i = 0;
	     i < REMOVAL_TRIES &&
	     unlinkat(instance->engine->tracefs->folder, instance->path, AT_REMOVEDIR) < 0 &&
	     errno == EBUSY;
	     i++)
		g_usleep(PAUSE_BETWEEN_TRIES_US);

	g_free(instance->path);
	g_free(instance);
}

static struct instance *swap_spare(struct engine *engine, struct instance *instance)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	struct instance *spare = engine->spare;

	engine->spare = instance;
	return spare;
}

struct instance *instance_take(struct engine *engine, size_t bytes_per_cpu, GError **error)
{
	owned(instance) instance = swap_spare(engine, NULL);

	/* Another tool may have stopped or removed the spare. */
	if (instance && !instance_set(instance, "tracing_on", "1", NULL))
		g_clear_pointer(&instance, instance_destroy);
	if (!instance && !(instance = instance_new(engine, error)))
		return NULL;
	if (instance->size != bytes_per_cpu) {
		g_autofree char *kilobytes = g_strdup_printf("%zu", bytes_per_cpu >> 10);

		if (!instance_set(instance, "buffer_size_kb", kilobytes, error))
			return NULL;
		instance->size = bytes_per_cpu;
	}
	return g_steal_pointer(&instance);
}

static bool instance_empty(const struct instance *instance)
{
	owned_fd trace = instance_open(instance, "trace", O_WRONLY | O_TRUNC);

	return trace >= 0;
}

bool instance_is_worth_keeping(const struct instance *instance)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instance->engine->lock);

	return !instance->engine->spare;
}

void instance_give_back(struct instance *instance)
{
	if (instance_empty(instance))
		instance = swap_spare(instance->engine, instance);
	if (instance)
		instance_destroy(instance);
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

struct ring_counts ring_counts_parse(const char *stats)
{
	return (struct ring_counts){number_after(stats, "entries: "),
				    number_after(stats, "\noverrun: "),
				    number_after(stats, "\nread events: ")};
}
