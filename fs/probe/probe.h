/* An installed probe: its place in the tree, its settings, and the stream that they make. */
#pragma once

#include "fs/probe/attachment.h"
#include "fs/probe/target_watch.h"
#include "fs/tree/node.h"

/* Each member is counted or copied. */
struct settings {
	struct plan *plan; /* holds the args */
	char *filter;
	struct scope *scope;
	enum stack_kind stack;
};

struct probe {
	/* These never change. */
	struct tree *tree;
	uint64_t number;
	char *path;
	char *function;
	char *point_name; /* as events show it */
	struct point point;

	/*
	 * Held, before the tree's lock, for as long as the probe is being changed in the kernel.
	 * The next seven and the stream's top are written under both, and may be read
	 * under either.
	 */
	GMutex changing;
	struct attachment *attachment;
	struct target *target;
	struct settings settings;
	bool is_enabled;
	struct lease *lease; /* on its file, if it has one, while it has an attachment */
	struct target_watch *watch;
	const char *ending; /* why it has no attachment any more */

	GMutex inspecting; /* taken before `changing` by those who change nothing */

	/* Under the tree's lock. */
	struct node *node; /* a reference while installed; NULL for a .live probe */
	struct stream stream;
	const char *outdated; /* these two as `stats` last found them, or NULL */
	const char *fault;
	bool is_removed;
	bool is_asleep;		  /* the pump waits for its signal */
	uint64_t last_served;	  /* when the pump last emptied its rings */
	uint64_t last_heard;	  /* when it last found records there */
	uint64_t backlog;	  /* the records that it has taken since */
	uint64_t records_checked; /* when the kernel was last asked what it missed */
};

/*
 * Installs the probe `name` of a function's folder, line/ or offset/. With `type` S_IFDIR or
 * S_IFREG it gets a node, returned as a reference; with 0 it stays out of the tree.
 */
struct probe *probe_install(struct node *folder, const char *name, mode_t type, struct node **node,
			    GError **error);
void probe_remove(struct probe *probe);

/* Frees the events of a removed probe, once it has no reader. Needs the lock. */
void probe_shed_history(struct probe *probe);

/* Takes it out of the kernel and ends its stream, but leaves it in the tree. Hold `changing`. */
void probe_retire(struct probe *probe);

/* The count is atomic. */
struct probe *probe_ref(struct probe *probe);
void probe_unref(struct probe *probe);
DEFINE_OWNED(probe, probe_unref)

/* References to all installed probes. */
GPtrArray *probes_copy(struct tree *tree);

/* Needs the lock. */
struct probe *probe_by_number(struct tree *tree, uint64_t number);

/*
 * Asks the kernel what it missed, and tells the readers. `with_fault` also brings `fault` up to
 * date. It does not wait for a change, which can take a minute, nor for another caller while a
 * large batch runs, but returns false.
 */
bool probe_inspect(struct probe *probe, bool with_fault);

/* Refuses one that has no attachment, or is about to lose it. Needs `changing`. */
bool probe_check_alive(const struct probe *probe, GError **error);

/* The rest need `changing`, and a probe that still has its attachment. */

/* Replaces the attachment with one for these settings, or changes nothing. */
bool probe_apply(struct probe *probe, const struct settings *settings, GError **error);

/* The same with the settings unchanged, which keeps the history. */
bool probe_renew(struct probe *probe, GError **error);

/*
 * Goes on without these sites of its plan, or failing that without any, and tells the readers. A
 * change of settings or `probe_enable` puts them back.
 */
void probe_take_out(struct probe *probe, const bool *omitted);

bool probe_enable(struct probe *probe, bool on, GError **error);

/* Why the attachment does not record although it should, or NULL. */
const char *probe_fault(const struct probe *probe);
