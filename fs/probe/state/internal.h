/*
 * The members of a probe and of the set of probes, for fs/probe alone.
 *
 * Changing a probe in the kernel can take a minute, and its readers must go on meanwhile. So a
 * probe has two locks: `changing` for as long as that takes, and `lock` for each touch of its
 * stream. The order is `changing`, the timeline's lock, one probe's `lock`, the registry's. No
 * thread holds the locks of two probes.
 */
#pragma once

#include "fs/probe/state/attachment.h"
#include "fs/probe/state/change_lock.h"
#include "fs/probe/state/limits.h"
#include "fs/probe/state/setting.h"
#include "fs/probe/state/summary_file.h"
#include "fs/probe/state/target_watch.h"
#include "fs/stream/stream.h"
#include "fs/system/lock.h"

struct probe_set {
	/* These never change. */
	struct limits limits;
	struct engine *engine;
	struct resolver *resolver;
	struct registry *registry;
	struct timeline *timeline;
	struct file_watcher *watcher;
	struct point_finder finder;
	int stop;      /* an eventfd, readable once the threads are to end */
	int pump_bell; /* an eventfd */

	_Atomic bool pump_is_idle;   /* so it has to be told of new work */
	_Atomic bool has_timeline;   /* that has readers; written under the timeline's lock */
	_Atomic uint64_t last_drain; /* when any ring was last read */
};

/* What the pump has left a probe's rings to wake it for. */
enum pump_wait {
	WAITS_FOR_NOTHING, /* it is to come back by itself */
	WAITS_FOR_RECORD,
	WAITS_TO_TRIM,
};

/* What a summary's file held at that revision of the summary. */
struct printed_text {
	uint64_t revision;
	struct text_digest digest;
};

struct probe {
	/* These never change once it is installed. */
	struct probe_set *set;
	uint64_t number;
	char *path;
	char *function;
	char *point_name; /* as events show it */
	struct point point;

	/* These are written under both locks, and read under either. */
	struct change_lock changing;
	struct attachment *attachment; /* NULL once it has been retired */
	struct target *target;
	struct scope *process; /* through whose folder in pid/ its file was named; or NULL */
	struct settings settings;
	bool is_enabled;
	struct lease *lease; /* on its file, if it has one, while it has an attachment */
	struct target_watch *target_watch;
	const char *ending; /* why it is or was retired, or NULL */
	bool is_removed;

	/* Written under `changing`: how often each setting has been set. */
	_Atomic unsigned revisions[SETTINGS];

	/* Guards the rest, and the stream's subscribers. */
	struct lock lock;
	struct stream stream;
	struct printed_text printed[SUMMARY_FILES];
	struct printed_text printed_tree; /* by the end of the history */
	const char *outdated;		  /* these two as `stats` last found them, or NULL */
	const char *fault;
	uint64_t records_checked; /* when the kernel was last asked what it missed */
	enum pump_wait pump_wait;
	uint64_t last_trimmed;
	uint64_t backlog; /* the records that the pump has taken since it last emptied the rings */
	_Atomic bool needs_pump;     /* if not, the pump passes it by without taking the lock */
	_Atomic uint64_t second_due; /* when the pump is to end a second of `rate`, or 0 */
};
