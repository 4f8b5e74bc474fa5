/*
 * A record is read some time after its hit, when its process may have run another program or
 * exited. So /proc cannot say what lay at an address.
 *
 * This keeps each process's mappings of code as they were at the time of the record being read: a
 * snapshot of /proc, then the kernel's reports of changes, in time order.
 *
 * A span's start is read only with its end, so after later ones. For those it can look back.
 */
#pragma once

#include "fs/system/process.h"
#include "resolver/resolver.h"

struct tasks;

#define TASKS_PRESENT UINT64_MAX

/*
 * Takes the snapshot: of `processes` (pid_t), or of all if NULL. With `keeps_past`, it also keeps
 * the program that each id had before its present one, and so that program's files open.
 */
struct tasks *tasks_new(struct resolver *resolver, const GArray *processes, bool keeps_past);
void tasks_free(struct tasks *tasks);

/* When the changes that follow happened, by record_clock. */
void tasks_set_time(struct tasks *tasks, uint64_t time);

void tasks_fork(struct tasks *tasks, pid_t parent, pid_t pid);
void tasks_add_thread(struct tasks *tasks, pid_t pid, pid_t thread);
void tasks_exec(struct tasks *tasks, pid_t pid);
void tasks_exit(struct tasks *tasks, pid_t pid, pid_t thread);
void tasks_map(struct tasks *tasks, pid_t pid, const struct mapping *mapping);

/* Reports were lost: forgets what may now be wrong, and asks /proc again when it is needed. */
void tasks_forget(struct tasks *tasks);

/*
 * Has the next four answer for an earlier time, until it is TASKS_PRESENT again. An address whose
 * mapping of that time is no longer known has none.
 */
void tasks_look_back(struct tasks *tasks, uint64_t time);

/* Whether the mapping that holds a user address has this path. */
bool tasks_maps_at(struct tasks *tasks, pid_t pid, uint64_t address, const char *path);

/* A hash of the file and the offset at a user address, which decide its name; 0 if there is none.
 */
uint64_t tasks_identify(struct tasks *tasks, pid_t pid, uint64_t address);

/* Appends the name of the function at a user address, or else of its file, or "[unknown]". */
void tasks_name_address(struct tasks *tasks, pid_t pid, uint64_t address, GString *name);

/* The same, with the offset in that function or file. Where no file lies, it only returns false. */
bool tasks_locate(struct tasks *tasks, pid_t pid, uint64_t address, GString *name,
		  uint64_t *offset);
