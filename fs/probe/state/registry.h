/*
 * Which probes are installed, and how many probes and readers count against the limits. It has a
 * lock of its own, under which no other is taken and nothing waits.
 */
#pragma once

#include "fs/probe/state/limits.h"
#include "fs/probe/state/probe.h"

struct registry;

/* Borrows the limits. */
struct registry *registry_new(const struct limits *limits);
void registry_free(struct registry *registry);

/* References to the probes that were installed at one time, by number. It never changes. */
struct probe_list {
	unsigned count;
	struct probe *probes[];
};

/* Costs the same however many there are. */
struct probe_list *registry_list(struct registry *registry);
void probe_list_unref(struct probe_list *list);
DEFINE_OWNED(probe_list, probe_list_unref)

/* A probe has a slot from before it is installed until after it is removed. */
bool registry_take_slot(struct registry *registry, GError **error);
void registry_release_slot(struct registry *registry);

/* Numbers the probe, unless its lease is broken or the registry closed. Needs the probe's lock. */
bool registry_add(struct registry *registry, struct probe *probe, GError **error);

/* Releases its slot too. */
void registry_remove(struct registry *registry, const struct probe *probe);

void registry_close(struct registry *registry);

bool registry_add_reader(struct registry *registry, GError **error);
void registry_remove_reader(struct registry *registry);
size_t registry_readers(struct registry *registry);
