/* The records of perf other than samples, as the kernel lays them out. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

struct task_report {
	struct perf_event_header header;
	uint32_t pid, parent, tid, parent_tid;
};

struct comm_report {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

struct mmap_report {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};
