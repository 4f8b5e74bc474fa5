#include "fs/engine/capture/perf_capture.h"

#include "fs/engine/capture/wakeup_event.h"
#include "fs/engine/ring/perf_reports.h"
#include "fs/engine/ring/perf_ring.h"
#include "fs/system/overlay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#define ATTACH_PASSES 16
#define LARGEST_RECORD 8188

struct perf_cpu {
	struct perf_ring ring;
	const struct perf_event_header *current;
	uint64_t last_time;
	uint32_t last_tid;
	unsigned last_site;
	uint64_t last_source;
	uint64_t last_repeat; /* the source of the previous sample, if that was a repeat; else 0 */
};

struct perf_capture {
	struct capture capture;
	enum stack_kind stack;
	bool follows_threads;
	GHashTable
		*late_sources; /* uint64_t: the events of threads born while attaching, or NULL */
	GArray *anchors;       /* these two hold descriptors */
	GArray *wakeup_events;
	GPtrArray *anchor_pages; /* one for each anchor that is not inherited */
	struct tasks *tasks;
	struct stack_namer *namer;
	struct perf_cpu cpus[];
};

static const char idle_comm[COMM_SIZE] = "swapper";

static struct perf_capture *from(struct capture *capture)
{
	return (struct perf_capture *)capture;
}

static void report_loss(const struct perf_cpu *cpu, struct record *record, uint64_t lost,
			uint64_t until)
{
	record->kind = RECORD_LOSS;
	record->time = cpu->last_time;
	record->lost = lost;
	record->lost_until = until;
}

/*
 * A thread born while attaching may have an event of its own and an inherited one, which both
 * sample each hit. Two sources under one id are not proof of that: execve gives a thread another's
 * id.
 */
static bool is_repeat(const struct perf_capture *perf, struct perf_cpu *cpu,
		      const struct record *record, uint64_t source)
{
	if (record->tid == cpu->last_tid && record->site == cpu->last_site &&
	    source != cpu->last_source && source != cpu->last_repeat &&
	    (g_hash_table_contains(perf->late_sources, &source) ||
	     g_hash_table_contains(perf->late_sources, &cpu->last_source))) {
		cpu->last_repeat = source;
		return true;
	}
	cpu->last_tid = record->tid;
	cpu->last_site = record->site;
	cpu->last_source = source;
	cpu->last_repeat = 0;
	return false;
}

static bool read_sample(struct perf_capture *perf, struct perf_cpu *cpu, struct record *record)
{
	const struct perf_sample *sample = (const struct perf_sample *)cpu->current;
	const uint8_t *raw = (const uint8_t *)&sample->rest[perf->stack ? sample->rest[0] + 1 : 0];

	record->kind = RECORD_HIT;
	record->time = cpu->last_time = sample->time;
	record->size = load_number(raw, sizeof(uint32_t), false);
	record->data = raw + sizeof(uint32_t);
	if (!dynamic_events_identify(perf->capture.dynamic_events, record))
		return false;
	if (perf->capture.dynamic_events->engine->in_pid_namespace)
		record->local_tid = (int32_t)sample->tid ?: -1;
	return !perf->late_sources || !is_repeat(perf, cpu, record, sample->source);
}

static bool perf_read(struct capture *capture, unsigned index, struct record *record)
{
	struct perf_cpu *cpu = &from(capture)->cpus[index];

	while ((cpu->current = perf_ring_next(&cpu->ring))) {
		if (cpu->current->type == PERF_RECORD_SAMPLE) {
			if (read_sample(from(capture), cpu, record))
				return true;
			continue;
		}

		const uint8_t *end = (const uint8_t *)cpu->current + cpu->current->size;
		const struct perf_trailer *trailer = (const struct perf_trailer *)end - 1;
		if (cpu->current->type == PERF_RECORD_LOST) {
			uint64_t noticed = ((const struct lost_report *)cpu->current)->lost;

			report_loss(cpu, record, perf_ring_lost_at_notice(&cpu->ring, noticed),
				    trailer->time);
			return true;
		}
		record->kind = RECORD_PRIVATE;
		record->time = trailer->time;
		return true;
	}

	uint64_t lost = perf_ring_lost_at_end(&cpu->ring);
	if (lost)
		report_loss(cpu, record, lost,
			    record_clock() - capture->dynamic_events->engine->clock_offset);
	return lost;
}

static void apply_mmap(struct tasks *tasks, const struct mmap_report *report)
{
	g_autofree char *path = g_strdup(report->path);
	struct mapping mapping = {
		.start = report->address,
		.end = report->address + report->length,
		.offset = report->offset,
		.device = makedev(report->major, report->minor),
		.inode = report->inode,
		.path = path,
	};

	mapping_trim_path(path);
	tasks_map(tasks, (pid_t)report->pid, &mapping);
}

static void apply_report(struct tasks *tasks, const struct perf_event_header *header)
{
	const struct task_report *task = (const struct task_report *)header;
	const struct comm_report *comm = (const struct comm_report *)header;

	/* Every report starts with its process, and all those outside a pid namespace have id 0. */
	if (!task->pid)
		return;
	if (header->type == PERF_RECORD_FORK)
		tasks_fork(tasks, (pid_t)task->parent, (pid_t)task->parent_tid, (pid_t)task->pid,
			   (pid_t)task->tid);
	else if (header->type == PERF_RECORD_EXIT)
		tasks_exit(tasks, (pid_t)task->pid, (pid_t)task->tid);
	else if (header->type == PERF_RECORD_COMM)
		tasks_rename(tasks, (pid_t)comm->pid, (pid_t)comm->tid, comm->comm,
			     header->misc & PERF_RECORD_MISC_COMM_EXEC);
	else if (header->type == PERF_RECORD_MMAP2)
		apply_mmap(tasks, (const struct mmap_report *)header);
}

/* A call chain is its length, and then parts that each begin with a mark. */
static struct address_list chain_part(const struct perf_sample *sample, uint64_t mark)
{
	const uint64_t *at = &sample->rest[1];
	const uint64_t *end = at + sample->rest[0];
	size_t length = 0;

	while (at < end && *at++ != mark)
		continue;
	while (at + length < end && at[length] < (uint64_t)PERF_CONTEXT_MAX)
		length++;
	return (struct address_list){at, length};
}

static void name_stack(struct perf_capture *perf, const struct perf_sample *sample,
		       struct record *record)
{
	const struct slot *caller = &perf->capture.dynamic_events->layouts[record->site].caller;
	struct call_chain chain = {
		.site = record->site,
		.pid = (pid_t)sample->pid,
		.kernel = chain_part(sample, PERF_CONTEXT_KERNEL),
		.user = chain_part(sample, PERF_CONTEXT_USER),
		.has_caller = caller->kind,
		.caller = slot_number(caller, record->data),
	};

	record->stack = stack_name(perf->namer, perf->tasks, &chain, &record->kernel_frames);
}

static bool perf_complete(struct capture *capture, struct record *record)
{
	struct perf_capture *perf = from(capture);
	const struct perf_event_header *header = perf->cpus[record->cpu].current;
	const struct perf_sample *sample = (const struct perf_sample *)header;

	if (record->kind != RECORD_HIT) {
		if (perf->tasks && record->kind == RECORD_LOSS)
			tasks_forget(perf->tasks);
		else if (perf->tasks)
			apply_report(perf->tasks, header);
		return record->kind == RECORD_LOSS;
	}
	if (perf->stack)
		name_stack(perf, sample, record);
	if (capture->dynamic_events->plan->kind == PLAN_TRACEPOINT)
		record->comm = record->tid ? tasks_comm(perf->tasks, (pid_t)sample->pid,
							(pid_t)sample->tid)
					   : idle_comm;
	return true;
}

static bool perf_arm(struct capture *capture, bool on, GError **error)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++) {
		const struct perf_ring *ring = &from(capture)->cpus[cpu].ring;

		for (unsigned i = 0; ring->control && i < ring->events->len; i++)
			if (ioctl(g_array_index(ring->events, int, i),
				  on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
				return refuse_from_kernel(error, errno, "switch a perf event");
	}
	return true;
}

static void perf_sleep(struct capture *capture, bool on)
{
	bool all = wakeup_events_enable(from(capture)->wakeup_events, on);

	for (unsigned cpu = 0; cpu < capture->cpus && all && !capture->alarms_once; cpu++)
		all = perf_ring_signal_each(&from(capture)->cpus[cpu].ring,
					    on ? capture->alarm : 0);
	capture->is_asleep = on && all;
}

/*
 * A CPU that goes offline takes its events with it, and they do not come back: the time for which
 * they have been enabled stands still.
 */
static bool ring_is_alive(int owner)
{
	uint64_t first[2], second[2];

	return read(owner, first, sizeof(first)) > 0 && read(owner, second, sizeof(second)) > 0 &&
	       second[1] != first[1];
}

static bool cpu_is_online(unsigned cpu)
{
	struct perf_event_attr dummy =
		perf_ring_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	owned_fd event = perf_open(&dummy, -1, (int)cpu, 0);

	return event >= 0;
}

/* An event that has a page hangs up when its thread exits. */
static bool has_outlived_anchors(const struct perf_capture *perf)
{
	const GArray *anchors = perf->anchors;

	if (!anchors->len || perf->anchor_pages->len < anchors->len)
		return false;
	for (unsigned i = 0; i < anchors->len; i++)
		if (poll(&(struct pollfd){.fd = g_array_index(anchors, int, i)}, 1, 0) <= 0)
			return false;
	return !scope_has_ended(perf->capture.scope);
}

static const char *perf_fault(struct capture *capture)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		if (!ring_is_alive(capture->queues[cpu].signal) && cpu_is_online(cpu))
			return "a CPU has come online without it";
	if (has_outlived_anchors(from(capture)))
		return "the threads that its process had at first have all exited, and before "
		       "Linux "
		       "6.12 the kernel can then miss the others; write 1 to enable";
	return NULL;
}

static void perf_close(struct capture *capture)
{
	/* The last close disarms an event, and the rings do theirs as pieces of a batch. */
	g_array_unref(from(capture)->wakeup_events);
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		perf_ring_close(&from(capture)->cpus[cpu].ring);
	g_ptr_array_unref(from(capture)->anchor_pages);
	g_array_unref(from(capture)->anchors);
}

static void perf_free(struct capture *capture)
{
	g_clear_pointer(&from(capture)->namer, stack_namer_free);
	g_clear_pointer(&from(capture)->tasks, tasks_free);
	g_clear_pointer(&from(capture)->late_sources, g_hash_table_unref);
	g_free(capture);
}

static const struct capture_kind perf_kind = {
	.name = "perf",
	.arm = perf_arm,
	.fault = perf_fault,
	.sleep = perf_sleep,
	.read = perf_read,
	.complete = perf_complete,
	.close = perf_close,
	.free = perf_free,
};

static bool open_rings(struct perf_capture *perf, bool with_tasks, GError **error)
{
	for (unsigned cpu = 0; cpu < perf->capture.cpus; cpu++) {
		struct perf_event_attr owner =
			perf_ring_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
		int *signal = &perf->capture.queues[cpu].signal;

		perf->cpus[cpu].ring.supervisor = &perf->capture.dynamic_events->engine->supervisor;
		perf->cpus[cpu].ring.lease = perf->capture.dynamic_events->lease;
		owner.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
		owner.task = owner.comm = owner.comm_exec = with_tasks;
		owner.mmap = owner.mmap2 = with_tasks && (perf->stack & STACK_USER);
		*signal =
			perf_ring_open(&perf->cpus[cpu].ring, &owner, (int)cpu, perf->capture.size);
		if (*signal < 0 && errno != ENODEV)
			return refuse_from_kernel(error, errno, "open a perf ring on CPU %u", cpu);
		if (*signal >= 0 && perf->capture.alarms_once &&
		    !wakeup_events_add(perf->wakeup_events, perf->capture.dynamic_events, (int)cpu,
				       perf->capture.alarm, error))
			return false;
	}
	return true;
}

static void note_late_source(struct perf_capture *perf, int descriptor)
{
	uint64_t source;

	if (ioctl(descriptor, PERF_EVENT_IOC_ID, &source) == 0)
		g_hash_table_add(perf->late_sources, g_memdup2(&source, sizeof(source)));
}

/* `target` is a thread, a cgroup's descriptor or -1, as perf_event_open takes it. */
static bool attach(struct perf_capture *perf, const struct kernel_event *event, pid_t target,
		   unsigned long flags, GError **error)
{
	struct perf_event_attr attributes = perf_ring_attributes(PERF_TYPE_TRACEPOINT, event->id);

	attributes.sample_type |= PERF_SAMPLE_RAW | (perf->stack ? PERF_SAMPLE_CALLCHAIN : 0);
	attributes.exclude_callchain_kernel = !(perf->stack & STACK_KERNEL);
	attributes.exclude_callchain_user = !(perf->stack & STACK_USER);
	attributes.inherit = perf->follows_threads;
	attributes.disabled = 1;
	for (unsigned cpu = 0; cpu < perf->capture.cpus; cpu++) {
		int owner = perf->capture.queues[cpu].signal;

		if (owner < 0)
			continue;

		int descriptor = perf_ring_add(&perf->cpus[cpu].ring, owner, &attributes, target,
					       (int)cpu, flags);
		if (descriptor < 0 && errno == ESRCH) /* the thread has ended */
			return true;
		if (descriptor < 0 && errno == ENOENT && flags)
			return refuse(
				error, EOPNOTSUPP,
				"perf cannot follow that cgroup; give one in the hierarchy that "
				"has the perf_event controller (CONFIG_CGROUP_PERF); in cgroup2 it "
				"appears once the root's cgroup.subtree_control enables any other");
		if (descriptor < 0 ||
		    ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
			return refuse_from_kernel(error, errno, "open a perf event for %s",
						  event->name);
		if (perf->late_sources)
			note_late_source(perf, descriptor);
	}
	return true;
}

static bool attach_events(struct perf_capture *perf, pid_t target, unsigned long flags,
			  GError **error)
{
	const GPtrArray *events = perf->capture.dynamic_events->events;

	for (unsigned i = 0; i < events->len; i++)
		if (!attach(perf, events->pdata[i], target, flags, error))
			return false;
	return true;
}

/*
 * The kernel lets two tasks with inherited copies of the same events trade them, to save time on a
 * switch. But a uprobe still finds its process through the task that an event was made for, and
 * falls silent once that has exited. From Linux 6.12 an inherited event that samples its count
 * stops all trading. Before, an event that is not inherited stops it for this thread and for what
 * it starts, but not for what those start.
 */
static bool anchor(struct perf_capture *perf, pid_t thread, GError **error)
{
	struct perf_event_attr dummy =
		perf_ring_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	if (perf->capture.dynamic_events->plan->kind != PLAN_PROGRAM)
		return true;
	dummy.sample_type |= PERF_SAMPLE_READ;
	dummy.inherit = dummy.disabled = 1;

	int event = perf_open(&dummy, thread, -1, 0);
	if (event < 0 && errno == EINVAL) {
		perf->capture.blind_spot =
			"before Linux 6.12, a later child that starts threads or processes can be "
			"missed, and so can those; give it a probe of its own, or use a cgroup";
		dummy.inherit = 0;
		event = perf_open(&dummy, thread, -1, 0);
	}
	if (event < 0)
		return errno == ESRCH ||
		       refuse_from_kernel(error, errno, "open a perf event for thread %d", thread);
	g_array_append_val(perf->anchors, event);

	void *page = dummy.inherit ? MAP_FAILED
				   : mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event, 0);
	if (page != MAP_FAILED)
		g_ptr_array_add(perf->anchor_pages, page);
	return true;
}

/* Without one, /proc would look empty and threads would be left out without a word. */
static bool has_spare_descriptor(GError **error)
{
	owned_fd spare = open("/proc", O_PATH | O_CLOEXEC);

	return spare >= 0 || refuse_from_kernel(error, errno, "list the threads in scope");
}

/* A thread inherits only from one that was attached already, so look again until none is new. */
static bool attach_threads(struct perf_capture *perf, const struct scope *scope, GError **error)
{
	g_autoptr(GHashTable) attached = g_hash_table_new(NULL, NULL);
	unsigned before = 0;

	perf->follows_threads = true;
	for (int pass = 0; pass < ATTACH_PASSES; pass++) {
		if (!has_spare_descriptor(error))
			return false;
		if (pass == 1)
			perf->late_sources =
				g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

		g_autoptr(GArray) processes = scope_processes(scope);
		for (unsigned i = 0; i < processes->len; i++) {
			if (!has_spare_descriptor(error))
				return false;

			g_autoptr(GArray) threads =
				process_threads(g_array_index(processes, pid_t, i));

			for (unsigned j = 0; j < threads->len; j++) {
				pid_t thread = g_array_index(threads, pid_t, j);

				if (g_hash_table_add(attached, GINT_TO_POINTER(thread)) &&
				    (!anchor(perf, thread, error) ||
				     !attach_events(perf, thread, 0, error)))
					return false;
			}
		}
		if (g_hash_table_size(attached) == before)
			break;
		before = g_hash_table_size(attached);
	}
	return before ||
	       refuse(error, ENOENT,
		      "process %d has ended; write another scope, or a blank line for all",
		      scope->pid);
}

static void unmap_page(void *page)
{
	munmap(page, getpagesize());
}

static GArray *new_descriptors(void)
{
	GArray *descriptors = g_array_new(FALSE, FALSE, sizeof(int));

	g_array_set_clear_func(descriptors, (GDestroyNotify)owned_close);
	return descriptors;
}

bool perf_capture_open(struct capture **capture, const struct capture *common,
		       enum stack_kind stack, struct resolver *resolver, GError **error)
{
	struct perf_capture *perf =
		g_malloc0(sizeof(*perf) + common->cpus * sizeof(struct perf_cpu));
	struct dynamic_events *dynamic_events = common->dynamic_events;
	const struct scope *scope = common->scope;
	bool with_tasks = (stack & STACK_USER) || dynamic_events->plan->kind == PLAN_TRACEPOINT;

	*capture = &perf->capture;
	perf->capture = *common;
	perf->capture.kind = &perf_kind;
	perf->stack = stack;
	perf->capture.alarms_once = dynamic_events->plan->kind != PLAN_PROGRAM;
	perf->anchors = new_descriptors();
	perf->anchor_pages = g_ptr_array_new_with_free_func(unmap_page);
	perf->wakeup_events = new_descriptors();
	if (dynamic_events->plan->kind == PLAN_KERNEL &&
	    dynamic_events_largest_record(dynamic_events) > LARGEST_RECORD)
		perf->capture.blind_spot =
			"the kernel drops, uncounted, a hit whose fields pass 8 KB";
	if (!open_rings(perf, with_tasks, error))
		return false;
	if (with_tasks) {
		g_autoptr(GArray) processes = scope && scope->pid ? scope_processes(scope) : NULL;

		perf->tasks = tasks_new(resolver, processes, stack & STACK_USER);
	}
	if (stack)
		perf->namer = stack_namer_new(dynamic_events->plan, resolver, stack);
	if (stack && !perf->capture.blind_spot)
		perf->capture.blind_spot = stack_blind_spot(perf->namer);
	if (!scope)
		return attach_events(perf, -1, 0, error);
	if (scope->pid)
		return attach_threads(perf, scope, error) &&
		       (dynamic_events->plan->kind != PLAN_PROGRAM ||
			overlay_check_scope(scope, dynamic_events->plan->file, error));
	return attach_events(perf, scope->handle, PERF_FLAG_PID_CGROUP, error);
}
