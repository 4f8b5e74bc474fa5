/*
 * The resolver turns names into plans. It only reads files, and only those it is pointed at.
 *
 * Any function may be slow. With a delegate (remote/delegate.h) each may be called from any thread;
 * without one the resolver parses in this process, for one thread.
 *
 * Function names, both ways, are as the tree spells them: with %XX escapes, and
 * perhaps narrowed by `@` or a glob. Returned text is the caller's, and safe on a terminal.
 */
#pragma once

#include "resolver/common/refusal.h"
#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"

struct delegate;
struct progress;

struct resolver_options {
	const char *vmlinux; /* these three are the mount options, or NULL */
	const char *debugdir;
	const char *srcdir;
	const char *cachedir; /* NULL for no cache */
	const char *tracefs;  /* where these two can be read; debugfs may be NULL */
	const char *debugfs;
	unsigned max_sites;	   /* a plan that would pass this is refused early, with ENOSPC */
	bool uretprobes_kill;	   /* a program under seccomp, on this kernel */
	struct delegate *delegate; /* these two are borrowed, or NULL */
	struct progress *progress; /* where to show its own */
};

struct resolver;

/* Copies the options. Reads nothing and starts no thread: neither do the targets, ever. */
struct resolver *resolver_new(const struct resolver_options *options);
void resolver_free(struct resolver *resolver);

/* Adds `key value` lines: the symbol sources in use and index progress. Never waits for work. */
void resolver_status(struct resolver *resolver, GString *text);

/*
 * A target is something with functions. Getting one is cheap: it loads on first use, and the
 * resolver keeps the recently used ones. Each of these returns a new reference, or refuses.
 */
struct target;

/* With `module` NULL, the kernel and all loaded modules; ENOENT for a module that is not loaded. */
struct target *resolver_kernel(struct resolver *resolver, const char *module, GError **error);

/*
 * `file` is an open regular file and stays the caller's. `path` names it within the folder `root`
 * (NULL for this machine's own), which is also searched for its debug and source files.
 */
struct target *resolver_program(struct resolver *resolver, int file, const char *path,
				const char *root, GError **error);

/*
 * A file that was parsed while it was being written can end up with the same size and times. This
 * has it parsed again, if that may have happened; call it once the file cannot change.
 */
void resolver_forget_unsettled(struct resolver *resolver, int file);

/* One system of tracepoints; its functions are the events. */
struct target *resolver_tracepoints(struct resolver *resolver, const char *system, GError **error);

struct target *target_ref(struct target *target);
void target_unref(struct target *target);
DEFINE_OWNED(target, target_unref)

/* Sorted, distinct names that nobody may change; the caller drops its reference to the array. */
GPtrArray *resolver_modules(struct resolver *resolver);
GPtrArray *resolver_tracepoint_systems(struct resolver *resolver);
GPtrArray *target_list(struct target *target, GError **error);

/* Whether the start of a file is that of an ELF program or library, of any machine. */
bool resolver_is_program(int file);

/* Whether the name means anything, probeable or not. ENOENT gives the nearest names. */
bool target_lookup(struct target *target, const char *function, GError **error);

/* The contents of a function's `info` and `lines`. */
char *target_info(struct target *target, const char *function, GError **error);
char *target_lines(struct target *target, const char *function, GError **error);

/* `args` is the text of the `args` file, as typed; NULL or blank asks for the default fields. */
struct plan *target_plan(struct target *target, const char *function, const struct point *point,
			 const char *args, GError **error);

/* Loads what the next two need. Otherwise their first call does, in a hurry and only once. */
bool target_prepare_names(struct target *target, GError **error);

/*
 * Names the function that holds an address: a run-time address in the kernel or a module, a file
 * offset in a program. It uses symbol tables only. Returns the name as listed, valid while the
 * target is held, or NULL; `offset` is from the function's start.
 */
const char *target_symbolize(struct target *target, uint64_t address, uint64_t *offset);

/* Whether target_symbolize has this name for some address. Slow. */
bool target_has_symbol(struct target *target, const char *name);

/* For a program: converts a run-time address, given where one of its file offsets is mapped. */
bool target_file_offset(struct target *target, uint64_t address, uint64_t known_address,
			uint64_t known_offset, uint64_t *file_offset);
