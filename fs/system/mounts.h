/* This process's mount table. Reading it asks no filesystem anything, so it cannot hang. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#ifndef AT_STATX_DONT_SYNC /* musl's headers lack it */
#define AT_STATX_DONT_SYNC 0x4000
#endif

#define MOUNTS_PATH "/proc/self/mountinfo"
#define PROBEFS_TYPE "fuse.probefs"

struct mount {
	uint64_t id;
	dev_t device;
	char *path;
	char *type;
};

/* struct mount; of several on one path, the last is on top. Empty, with errno set, on failure. */
GArray *mounts_read(void);
