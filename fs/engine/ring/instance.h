/* A trace instance: one set of per-CPU rings in the kernel, used by one probe at a time. */
#pragma once

#include "fs/engine/common/state.h"

struct instance {
	struct engine *engine;
	char *path; /* within tracefs */
	size_t size;
	size_t page_size;
};

/* An empty instance on the monotonic clock that overwrites its oldest records. */
struct instance *instance_take(struct engine *engine, size_t bytes_per_cpu, GError **error);

/*
 * Deleting an event wipes every instance in which it was ever enabled, and waits for all CPUs to do
 * so. So an instance is destroyed before its events are deleted, or else given back after that, for
 * the next probe.
 */
bool instance_is_worth_keeping(const struct instance *instance);
void instance_give_back(struct instance *instance);
void instance_destroy(struct instance *instance);
DEFINE_OWNED(instance, instance_destroy)

bool instance_set(const struct instance *instance, const char *file, const char *value,
		  GError **error);
bool instance_switch(const struct instance *instance, struct lease *lease, const char *event,
		     bool on, GError **error);
char *instance_get(const struct instance *instance, const char *file);
int instance_open(const struct instance *instance, const char *file, int flags);

/* The records that one CPU's ring has taken. */
struct ring_counts {
	uint64_t held;
	uint64_t overwritten;
	uint64_t read;
};

/* From the text of its `stats` file; 0 for what that lacks. */
struct ring_counts ring_counts_parse(const char *stats);
