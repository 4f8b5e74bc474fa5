/*
 * A probe's life. It is prepared, and then installed. If its file is written it is retired: it is
 * out of the kernel, but its events can still be read. Removing it retires it too, and takes it out
 * of the set. References can outlast all that. These calls wait on the kernel, on files and on
 * parsers.
 */
#pragma once

#include "fs/probe/state/probe.h"
#include "fs/system/scope.h"
#include "resolver/resolver.h"

/* All borrowed. */
struct probe_spec {
	const char *path; /* as `info` shows it */
	const char *function;
	const char *point_name; /* as events show it */
	struct point point;
	struct scope *scope; /* of the process by way of which the file was named, or NULL */
};

/*
 * Reserves room for a probe, and leases `file`, which it takes over; -1 stands for the kernel. Open
 * the target only afterwards, so that the file cannot change unnoticed once it has been parsed.
 * Unless this fails, `probe_install` must follow.
 */
struct probe *probe_prepare(struct probe_set *set, const struct probe_spec *spec, int file,
			    GError **error);

/* Takes over the target. If there is none, `error` says why, and it only undoes the preparation. */
bool probe_install(struct probe *probe, struct target *target, GError **error);

/* Retires it if the file watcher has had to disarm it. */
void probe_retire_if_written(struct probe *probe);

/* Whether it has been retired, or is being. */
bool probe_has_ended(struct probe *probe);

/* Does nothing a second time. */
void probe_remove(struct probe *probe);

/* Frees the events of a removed probe, if it has no reader. Needs the probe's lock. */
void probe_shed_history(struct probe *probe);
