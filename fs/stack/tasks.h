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
#include "resolver/plan/unwind_rule.h"
#include "resolver/resolver.h"

struct tasks;

#define TASKS_PRESENT UINT64_MAX

/*
 * Takes the snapshot: of `processes` (pid_t), or of all if NULL. With `keeps_past`, it also keeps
 * the program that each id had before its present one, and so that program's files open.
 */
struct tasks *tasks_new(struct resolver *resolver, const GArray *processes, bool keeps_past);
void tasks_free(struct tasks *tasks);

/* A process's files may be out of reach once it has gone. `processes` (pid_t) may be NULL. */
void tasks_open_files(struct tasks *tasks, const GArray *processes);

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
 * Has those below answer for an earlier time, until it is TASKS_PRESENT again. An address whose
 * mapping of that time is no longer known has none.
 */
void tasks_look_back(struct tasks *tasks, uint64_t time);

/* The others give the same answers for as long as this does, unless it is 0. */
uint64_t tasks_version(struct tasks *tasks, pid_t pid);

/* Whether a return address is one that a uretprobe has put in the place of the true one. */
bool tasks_is_trampoline(struct tasks *tasks, pid_t pid, uint64_t address);

/* A hash of the file and the offset at a user address, which decide its name; 0 if there is none.
 */
uint64_t tasks_identify(struct tasks *tasks, pid_t pid, uint64_t address);

/* Of the frame at a user address. It lasts while the tasks stay as they are. */
const struct unwind_rule *tasks_unwind_rule(struct tasks *tasks, pid_t pid, uint64_t address);

/* As mapped_file_frame, or "[unknown]". */
const char *tasks_name_frame(struct tasks *tasks, pid_t pid, uint64_t address);

/* As mapped_file_locate. Where no file lies, it only returns false. */
bool tasks_locate(struct tasks *tasks, pid_t pid, uint64_t address, GString *name,
		  uint64_t *offset);
