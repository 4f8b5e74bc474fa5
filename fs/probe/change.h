/* Changes what a probe has in the kernel. All this needs its `changing`, and not its `lock`. */
#pragma once

#include "fs/probe/state/internal.h"

/* The rest of the block changes the plan's sites in the kernel. */
#define CHANGE_SITES(probe, plan)                                                                  \
	ENGINE_BATCH((probe)->set->engine,                                                         \
		     (plan)->sites->len + ((plan)->start ? (plan)->start->sites->len : 0))

/* An attachment for these settings, disarmed and not yet the probe's. `omitted` may be NULL. */
struct attachment *probe_attach(struct probe *probe, const struct settings *settings,
				const bool *omitted, GError **error);

/* Why it has to go, if its file or its start's has been written; else NULL. Needs either lock. */
const char *probe_breach(const struct probe *probe);

/* Refuses one that has no attachment, or is about to lose it. */
bool probe_check_alive(const struct probe *probe, GError **error);

/* The rest are for a probe that has its attachment. */

bool probe_disarm(struct probe *probe, GError **error);

/*
 * Replaces the attachment with one for these settings, or changes nothing. What starts again
 * depends on the setting that has `changed`. If that is `by` or `value` and the aggregation is the
 * very same, the attachment stays.
 */
bool probe_apply(struct probe *probe, const struct settings *settings, enum setting changed,
		 GError **error);

/* The same with the settings unchanged, which keeps the history and the summary. */
bool probe_renew(struct probe *probe, GError **error);

/*
 * Goes on without these sites of its plan, or failing that without any, and tells the readers. A
 * change of settings or `probe_enable` puts them back.
 */
void probe_take_out(struct probe *probe, const bool *omitted);

enum probe_state {
	PROBE_OFF,
	PROBE_ON,
	PROBE_SUMMARY, /* it counts, and records no events */
};

bool probe_enable(struct probe *probe, enum probe_state state, GError **error);

/* For any probe, under either of its locks. */
enum probe_state probe_state(const struct probe *probe);
