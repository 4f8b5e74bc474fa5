/*
 * Access to tracefs. Events there outlive the process that made them, and several mounts may share
 * it, so each has to be traced to an owner who is alive or dead.
 *
 * A mount's events are in the group `probefs_ID`, after its owner id. The id is alive while byte ID
 * of tracefs's README is locked, which holds across namespaces and ends with the process, however
 * that ends.
 */
#pragma once

#include "fs/engine/common/batch.h"
#include "fs/system/kernel_error.h"
#include "resolver/common/owned.h"

#include <stdint.h>

#define OWNER_PREFIX "probefs_"

struct tracefs {
	int folder;
	int debugfs;   /* or -1 */
	int lock_file; /* holds the lock on the owner id */
	char *path;    /* where the two can be reached by name */
	char *debugfs_path;
	uint32_t owner;
	char *group;
	bool has_kprobes;
	bool has_uprobes;
	int serial; /* atomic */
	struct batches *batches;
};

struct tracefs *tracefs_open(GError **error);
void tracefs_close(struct tracefs *tracefs);
DEFINE_OWNED(tracefs, tracefs_close)

/* A "GROUP/EVENT" that no mount has used before. */
char *tracefs_new_event(struct tracefs *tracefs);

/* The number by which perf knows a "GROUP/EVENT", or 0. */
unsigned tracefs_event_id(const struct tracefs *tracefs, const char *event, GError **error);

char *tracefs_read(const struct tracefs *tracefs, const char *path, GError **error);

/* Appends, as truncating some of these files deletes everybody's probes. Sets errno on failure. */
bool tracefs_write(const struct tracefs *tracefs, const char *path, const char *text);

/* From kprobe_events or uprobe_events. `event` may be followed by one probe's place. */
bool tracefs_delete_event(const struct tracefs *tracefs, const char *path, const char *event);

bool tracefs_owner_alive(const struct tracefs *tracefs, uint32_t owner);

/* Adds `key value` lines on what this kernel can do. */
void tracefs_describe(const struct tracefs *tracefs, GString *text);
