#include "fs/engine/sideband/sideband.h"

#include "fs/engine/common/perf_open.h"
#include "fs/engine/sideband/perf_reports.h"
#include "fs/engine/sideband/perf_ring.h"
#include "fs/record/record.h"

#include <sys/epoll.h>
#include <sys/sysmacros.h>

#define RING_SIZE ((size_t)512 << 10)

struct sideband_cpu {
	int event; /* -1 if the CPU is offline */
	struct perf_ring ring;
};

struct sideband {
	const struct engine *engine;
	GStringChunk *paths; /* of the latest reports */
	unsigned count;
	struct sideband_cpu cpus[];
};

/* Each record then ends with its time. Sets errno. */
static int open_event(int cpu)
{
	struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = 1,
	};

	dummy.task = dummy.comm = dummy.comm_exec = dummy.mmap = dummy.mmap2 = 1;
	return perf_open(&dummy, -1, cpu, 0);
}

struct sideband *sideband_open(const struct engine *engine, int epoll, GError **error)
{
	owned(sideband) sideband =
		g_malloc0(sizeof(*sideband) + engine->cpus * sizeof(struct sideband_cpu));

	sideband->engine = engine;
	sideband->paths = g_string_chunk_new(4096);
	for (unsigned number = 0; number < engine->cpus; number++) {
		struct sideband_cpu *cpu = &sideband->cpus[sideband->count++];

		cpu->event = open_event((int)number);
		if (cpu->event < 0 && errno == ENODEV)
			continue;
		if (cpu->event < 0 || !perf_ring_open(&cpu->ring, cpu->event, RING_SIZE) ||
		    epoll_ctl(epoll, EPOLL_CTL_ADD, cpu->event,
			      &(struct epoll_event){.events = EPOLLIN}) < 0) {
			refuse_from_kernel(error, errno, "follow new processes on CPU %u", number);
			return NULL;
		}
	}
	return g_steal_pointer(&sideband);
}

void sideband_close(struct sideband *sideband)
{
	for (unsigned i = 0; i < sideband->count; i++) {
		perf_ring_close(&sideband->cpus[i].ring);
		owned_close(&sideband->cpus[i].event);
	}
	g_string_chunk_free(sideband->paths);
	g_free(sideband);
}

static struct report decode_mapping(struct sideband *sideband, const struct mmap_report *map)
{
	char *path = g_string_chunk_insert(sideband->paths, map->path);

	mapping_trim_path(path);
	return (struct report){REPORT_MAP, .pid = (pid_t)map->pid,
			       .mapping = {.start = map->address,
					   .end = map->address + map->length,
					   .offset = map->offset,
					   .device = makedev(map->major, map->minor),
					   .inode = map->inode,
					   .path = path}};
}

static struct report decode_task(const struct task_report *task)
{
	enum report_kind kind = task->header.type == PERF_RECORD_EXIT ? REPORT_EXIT
				: task->pid == task->tid	      ? REPORT_FORK
								      : REPORT_THREAD;

	return (struct report){kind, .pid = (pid_t)task->pid, .thread = (pid_t)task->tid,
			       .parent = (pid_t)task->parent};
}

static bool decode(struct sideband *sideband, const struct perf_event_header *header,
		   struct report *report)
{
	const struct comm_report *comm = (const struct comm_report *)header;

	if (header->type == PERF_RECORD_MMAP2)
		*report = decode_mapping(sideband, (const struct mmap_report *)header);
	else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT)
		*report = decode_task((const struct task_report *)header);
	else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC))
		*report = (struct report){REPORT_EXEC, .pid = (pid_t)comm->pid,
					  .thread = (pid_t)comm->tid};
	else
		return false;
	return true;
}

static int compare_times(const struct report *a, const struct report *b)
{
	return (a->time > b->time) - (a->time < b->time);
}

GArray *sideband_read(struct sideband *sideband)
{
	GArray *reports = g_array_new(FALSE, FALSE, sizeof(struct report));
	bool was_full = false;

	g_string_chunk_clear(sideband->paths);
	for (unsigned i = 0; i < sideband->count; i++) {
		struct perf_ring *ring = &sideband->cpus[i].ring;

		for (const struct perf_event_header *header; (header = perf_ring_next(ring));) {
			const uint8_t *end = (const uint8_t *)header + header->size;
			struct report report;

			if (!decode(sideband, header, &report))
				continue;
			report.time = ((const uint64_t *)end)[-1] + sideband->engine->clock_offset;
			g_array_append_val(reports, report);
		}
		/* The kernel's own notice of a loss would come only with a later report. */
		was_full |= ring->was_full;
		ring->was_full = false;
	}
	g_array_sort(reports, (GCompareFunc)compare_times);
	if (was_full)
		g_array_append_vals(reports, &(struct report){REPORT_LOSS, .time = record_clock()},
				    1);
	return reports;
}
