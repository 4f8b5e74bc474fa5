/* What /proc says about processes, now. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Sorted arrays of pid_t; empty if the process is gone. */
GArray *process_all(void);
GArray *process_threads(pid_t pid);

/* 0 if the process is gone. */
pid_t process_parent(pid_t pid);

/* In clock ticks since boot, which tells it from a later one with its pid; 0 if it is gone. */
uint64_t process_start_time(pid_t pid);

/* The stack pointer with which its program began, or 0. */
uint64_t process_start_stack(pid_t pid);

/* The contents of /proc/PID/FILE, or NULL. */
char *process_read(pid_t pid, const char *file);

bool thread_has_exited(pid_t thread);

/* Whether a signal is pending that will end it; or SIGINT or SIGTERM, even if it has a handler. */
bool thread_is_told_to_stop(pid_t thread);

/* The device of its controlling terminal, if it is in the foreground there; or 0. */
dev_t process_foreground_terminal(pid_t pid);

/* All that follows holds also for a process whose first thread has left. */

/* The path of its program; NULL for a kernel thread, or if it has gone. */
char *process_program(pid_t pid);

/* A path that leads to its root folder. */
char *process_root(pid_t pid);

/* Opens one of the files of /proc/PID that show its memory; or returns -1. */
int process_open(pid_t pid, const char *file, int flags);

struct mapping {
	uint64_t start;
	uint64_t end;
	char permissions[5]; /* "r-xp"; from /proc only */
	uint64_t offset;
	uint64_t device;
	uint64_t inode; /* 0 where no file is mapped */
	char *path;	/* within the process's own root, without " (deleted)" */
};

enum mappings {
	MAPPINGS_OF_CODE,
	MAPPINGS_ALL,
};

/* As struct mapping, lowest first. */
GArray *process_mappings(pid_t pid, enum mappings which);

/* Cuts the kernel's mark off the path of a file that has been deleted. */
void mapping_trim_path(char *path);

/* Opens the very file that is mapped, even if deleted or in another namespace; or returns -1. */
int mapping_open(pid_t pid, const struct mapping *mapping);

/* Opens for reading what an O_PATH descriptor names, if it is a regular file; or returns -1. */
int reopen_regular(int path_descriptor);
