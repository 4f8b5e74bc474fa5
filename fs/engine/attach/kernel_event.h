/* An event of tracefs, and the probes that share it and its program. */
#pragma once

#include "fs/engine/common/state.h"
#include "resolver/plan/plan.h"

/* One kprobe, uprobe or tracepoint. */
struct kernel_probe {
	GArray *sites; /* unsigned: those at its address, in the plan's order */
	char *command; /* that defined it; NULL for a tracepoint */

	/* Where it is, which outlasts `sites`. */
	const struct site *place;

	/*
	 * A hit is this probe's if its address, or for a uprobe its offset in a page, is from
	 * `first` to `last`. No two of an event overlap.
	 */
	uint64_t first;
	uint64_t last;
};

/* An event's probes are all of one kind. They are defined and linked in this order. */
enum kernel_event_kind {
	EVENT_RETURNS,	 /* kretprobes or uretprobes */
	EVENT_CALL_ENDS, /* in the kernel, these two are set apart to count their misses */
	EVENT_AUXILIARY,
	EVENT_HITS,
};

struct kernel_event {
	enum kernel_event_kind kind;
	char *name; /* "GROUP/EVENT" */
	unsigned id;
	unsigned index;	    /* among `events` */
	GPtrArray *defined; /* struct kernel_probe: all, in the kernel's order */
	GPtrArray *probes;  /* those of them that have sites; never none */
	int program;	    /* -1 until the caller has loaded it; closed with the event */
};

struct kernel_probe *kernel_probe_new(const struct site *place);
void kernel_probe_free(struct kernel_probe *probe);

struct kernel_event *kernel_event_new(enum kernel_event_kind kind);
void kernel_event_free(struct kernel_event *event);

/* "MODULE:SYMBOL" or "SYMBOL", as a new string. */
char *site_symbol(const struct site *site);

/* Whether one of the probe's sites reads the scratch's `address`. */
bool probe_needs_address(const struct plan *plan, const struct kernel_probe *probe);
