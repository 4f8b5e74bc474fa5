/*
 * The resolver turns a name into a plan, in four steps with a folder each. target/ takes the
 * question, symbol/ finds the copies of the function, site/ chooses the addresses to probe in them,
 * and value/ says what to read at each.
 *
 * It only reads files, and only those that it is pointed at. With a delegate (remote/delegate.h) it
 * leaves all parsing to other processes, and may be called from any thread. Without one it parses
 * in this process, for one thread.
 */
#pragma once

#include "resolver/target/target.h"

struct resolver;

/* Copies the options. Reads nothing and starts no thread: neither do the targets, ever. */
struct resolver *resolver_new(const struct resolver_options *options);
void resolver_free(struct resolver *resolver);

/* Adds `key value` lines: the symbol sources in use and index progress. Never waits for work. */
void resolver_status(struct resolver *resolver, GString *text);

/* Each of the next four returns a new reference, or refuses. The latest targets are kept. */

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

/* Its functions are names such as 99hz and 1s. */
struct target *resolver_timers(struct resolver *resolver, GError **error);

/* Sorted, distinct names that nobody may change; the caller drops its reference to the array. */
GPtrArray *resolver_modules(struct resolver *resolver);
GPtrArray *resolver_tracepoint_systems(struct resolver *resolver);

/* Frees the DWARF that was read to name frames. The tables that came of it stay. Waits. */
void resolver_forget_stacks(struct resolver *resolver);

/* Whether the start of a file is that of an ELF program or library, of any machine. */
bool resolver_is_program(int file);

/* The last two are for answer.c. */

/* A new reference to the target with that key, if the resolver still has it; else NULL. */
struct target *resolver_recent(struct resolver *resolver, const char *key);

/* As resolver_program, under the key that another process has given it. */
struct target *resolver_program_as(struct resolver *resolver, const char *key, int file,
				   const char *path, const char *root, GError **error);
