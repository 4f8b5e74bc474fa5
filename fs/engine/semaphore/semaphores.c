#include "fs/engine/semaphore/semaphores.h"

#include "fs/engine/semaphore/loaded.h"
#include "fs/engine/semaphore/spares.h"
#include "fs/record/record.h"

#include <sys/mman.h>
#include <sys/stat.h>

#define MS 1000000ULL

/* A child has its parent's semaphores, and most soon exit or run something else. */
#define AFTER_FORK_OR_EXIT (50 * MS)

#define LONGEST_PAUSE (20 * MS) /* between looks at a process whose loader is at work */
#define PATIENCE (5000 * MS)
#define PAUSE_AFTER_PATIENCE (1000 * MS)
#define MOST_ATTEMPTS 3

/* One that may have loaded the file; with a pid for a scope, each that is in it. */
struct process {
	pid_t pid;
	struct spare_attachment *attachment; /* or NULL */
	pid_t thread;	/* the one that the attachment is for; 0 if that may have exited */
	uint64_t due;	/* when to look at it, or NEVER */
	uint64_t since; /* when it was last known to have its semaphores, or to need none */
	bool has_gap;	/* that is still to be told */
	bool is_overdue;
	unsigned attempts;
};

struct semaphores {
	struct listener listener;
	const struct scope *scope; /* a process, or NULL: a cgroup confines no breakpoint */
	struct loadable loadable;
	uint64_t own_mapping; /* its address, until it has been reported */
	struct spares *spares;
	GHashTable *processes; /* by pid */
	uint64_t due;	       /* no process is due earlier */
	bool has_started;
	struct gaps gaps;
};

static struct process *find(const struct semaphores *semaphores, pid_t pid)
{
	return g_hash_table_lookup(semaphores->processes, GINT_TO_POINTER(pid));
}

static struct process *find_or_add(struct semaphores *semaphores, pid_t pid)
{
	struct process *process = find(semaphores, pid);

	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){.pid = pid, .due = NEVER};
		g_hash_table_insert(semaphores->processes, GINT_TO_POINTER(pid), process);
	}
	return process;
}

static void schedule(struct semaphores *semaphores, struct process *process, uint64_t since,
		     uint64_t pause)
{
	if (process->due == NEVER)
		process->since = since;
	process->due = MIN(process->due, since + pause);
	semaphores->due = MIN(semaphores->due, process->due);
}

/* Trusts nothing that it knew. */
static void schedule_all(struct semaphores *semaphores, uint64_t since)
{
	g_autoptr(GArray) pids =
		semaphores->scope ? scope_processes(semaphores->scope) : process_all();
	GHashTableIter each;
	struct process *process;

	for (unsigned i = 0; i < pids->len; i++)
		if (g_array_index(pids, pid_t, i) != getpid())
			find_or_add(semaphores, g_array_index(pids, pid_t, i));
	g_hash_table_iter_init(&each, semaphores->processes);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&process)) {
		process->thread = 0;
		schedule(semaphores, process, since, 0);
	}
}

static void hear_of_mapping(struct semaphores *semaphores, const struct report *report)
{
	if (report->pid == getpid()) {
		if (report->mapping.start == semaphores->own_mapping) {
			semaphores->loadable.as_reported = report->mapping;
			semaphores->own_mapping = 0;
		}
		return;
	}
	if (!loadable_is_reported(&semaphores->loadable, &report->mapping) ||
	    (semaphores->scope && !find(semaphores, report->pid)))
		return;
	if (!report->pid) {
		gaps_add(&semaphores->gaps,
			 "a process outside probefs's pid namespace cannot get its semaphores");
		return;
	}

	struct process *process = find_or_add(semaphores, report->pid);
	if (!process->has_gap)
		process->since = report->time;
	process->has_gap = true;
	process->is_overdue = false;
	process->attempts = 0;
	schedule(semaphores, process, report->time, 0);
}

static void hear_of(struct semaphores *semaphores, const struct report *report)
{
	struct process *process = find(semaphores, report->pid);
	const struct process *parent = find(semaphores, report->parent);

	if (report->kind == REPORT_MAP) {
		hear_of_mapping(semaphores, report);
	} else if (report->kind == REPORT_LOSS) {
		gaps_add(&semaphores->gaps, "some processes may have started unnoticed");
		schedule_all(semaphores, report->time);
	} else if (report->kind == REPORT_FORK && parent && report->pid) {
		schedule(semaphores, find_or_add(semaphores, report->pid), report->time,
			 parent->has_gap ? 0 : AFTER_FORK_OR_EXIT);
	} else if (report->kind == REPORT_EXIT && process &&
		   (!process->thread || report->thread == process->thread ||
		    report->thread == process->pid)) {
		process->thread = 0;
		schedule(semaphores, process, report->time, AFTER_FORK_OR_EXIT);
	}
}

/* 0 if the process has ended. */
static pid_t running_thread(pid_t pid)
{
	if (!thread_has_exited(pid))
		return pid;

	g_autoptr(GArray) threads = process_threads(pid);
	for (unsigned i = 0; i < threads->len; i++)
		if (!thread_has_exited(g_array_index(threads, pid_t, i)))
			return g_array_index(threads, pid_t, i);
	return 0;
}

/* Sets errno on failure. The old attachment goes last, so that the semaphores stay up. */
static bool attach(struct semaphores *semaphores, struct process *process)
{
	pid_t thread = running_thread(process->pid);

	errno = ESRCH;
	struct spare_attachment *attachment =
		thread ? spares_attach(semaphores->spares, thread) : NULL;
	if (!attachment)
		return false;
	spares_detach(semaphores->spares, process->attachment);
	process->attachment = attachment;
	process->thread = thread;
	return true;
}

/* Returns why the semaphores are not raised, or NULL. */
static const char *raise_in(struct semaphores *semaphores, struct process *process,
			    const struct loaded *loaded)
{
	if (loaded_is_lowered(loaded)) {
		process->has_gap |= semaphores->has_started;
		loaded_mend_counts(loaded);
	}
	if (!process->thread && !attach(semaphores, process))
		return g_strerror(errno);
	if (loaded_is_lowered(loaded))
		spares_refresh(semaphores->spares);
	return loaded_is_lowered(loaded) ? "the kernel leaves them at 0" : NULL;
}

static void serve(struct semaphores *semaphores, struct process *process,
		  const struct loaded *loaded)
{
	const char *failure = raise_in(semaphores, process, loaded);

	if (failure && ++process->attempts < MOST_ATTEMPTS) {
		process->due = record_clock() + LONGEST_PAUSE;
		return;
	}
	if (failure)
		gaps_add(&semaphores->gaps, "process %d cannot get its semaphores: %s",
			 process->pid, failure);
	else if (process->has_gap)
		gaps_add(&semaphores->gaps, "process %d got its semaphores %llu ms late",
			 process->pid, (record_clock() - process->since) / MS + 1);
	process->has_gap = process->is_overdue = false;
	process->attempts = 0;
}

static void await_loader(struct semaphores *semaphores, struct process *process)
{
	uint64_t now = record_clock();
	uint64_t waited = now - MIN(now, process->since);

	if (waited > PATIENCE && !process->is_overdue) {
		gaps_add(&semaphores->gaps,
			 "process %d gets no semaphores until it makes its RELRO segment read-only",
			 process->pid);
		process->is_overdue = true;
	}
	process->has_gap = true;
	process->due =
		now + (process->is_overdue ? PAUSE_AFTER_PATIENCE : MIN(waited / 4, LONGEST_PAUSE));
}

/* For a process that does not have the file; returns whether to keep it in mind. */
static bool dismiss(struct semaphores *semaphores, struct process *process)
{
	if (process->has_gap)
		gaps_add(&semaphores->gaps,
			 "process %d ended, or unloaded the file, before it got its semaphores",
			 process->pid);
	process->has_gap = false;
	if (process->thread)
		return true;
	spares_detach(semaphores->spares, g_steal_pointer(&process->attachment));
	return semaphores->scope && running_thread(process->pid);
}

static bool look_at(struct semaphores *semaphores, struct process *process)
{
	owned(loaded) loaded = loaded_open(&semaphores->loadable, process->pid);

	process->due = NEVER;
	if (loaded->state == LOAD_NONE)
		return dismiss(semaphores, process);
	if (loaded->state == LOAD_UNDER_WAY)
		await_loader(semaphores, process);
	else
		serve(semaphores, process, loaded);
	return true;
}

static void look_at_due(struct semaphores *semaphores)
{
	GHashTableIter each;
	struct process *process;
	uint64_t now = record_clock();

	if (semaphores->due > now)
		return;
	semaphores->due = NEVER;
	g_hash_table_iter_init(&each, semaphores->processes);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&process)) {
		if (process->due <= now && !look_at(semaphores, process))
			g_hash_table_iter_remove(&each);
		else
			semaphores->due = MIN(semaphores->due, process->due);
	}
}

static void hear_of_all(struct semaphores *semaphores, const GArray *reports)
{
	for (unsigned i = 0; i < reports->len; i++)
		hear_of(semaphores, &g_array_index(reports, struct report, i));
}

static uint64_t hear(struct listener *listener, const GArray *reports)
{
	struct semaphores *semaphores = (struct semaphores *)listener;

	hear_of_all(semaphores, reports);
	look_at_due(semaphores);

	uint64_t next_notice = gaps_tell(&semaphores->gaps);
	return MIN(semaphores->due, next_notice);
}

/*
 * On btrfs and overlays, a mapping has other numbers than stat gives, and which depends on the
 * kernel. So the daemon maps the file for a moment to see. A shared mapping gets no breakpoints.
 */
static void learn_numbers(struct semaphores *semaphores)
{
	struct loadable *loadable = &semaphores->loadable;
	void *own = mmap(NULL, 1, PROT_EXEC, MAP_SHARED, loadable->file, 0);
	g_autoptr(GArray) mappings = process_mappings(getpid(), MAPPINGS_OF_CODE);
	struct stat about = {0};

	fstat(loadable->file, &about);
	loadable->as_listed = (struct mapping){.device = about.st_dev, .inode = about.st_ino};
	for (unsigned i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

		if (mapping->start == (uintptr_t)own)
			loadable->as_listed = (struct mapping){.device = mapping->device,
							       .inode = mapping->inode};
	}
	loadable->as_reported = loadable->as_listed;
	semaphores->own_mapping = (uintptr_t)own;
	if (own != MAP_FAILED)
		munmap(own, 1);
}

static void semaphores_free(struct semaphores *semaphores)
{
	g_clear_pointer(&semaphores->spares, spares_free);
	g_hash_table_unref(semaphores->processes);
	g_ptr_array_unref(semaphores->loadable.sites);
	g_free(semaphores);
}

bool semaphores_raise(struct semaphores **raised, const struct dynamic_events *dynamic_events,
		      const struct scope *scope, const struct notifier *notifier, GError **error)
{
	struct sideband_thread *sideband_thread = dynamic_events->engine->sideband_thread;
	g_autoptr(GPtrArray) sites = spares_select(dynamic_events->plan);

	if (!sites->len)
		return true;

	struct semaphores *semaphores = g_new(struct semaphores, 1);
	*semaphores = (struct semaphores){
		.listener.hear = hear,
		.scope = scope && scope->pid ? scope : NULL,
		.loadable = {.sites = g_ptr_array_ref(sites), .file = dynamic_events->plan->file},
		.spares = spares_define(dynamic_events, sites, error),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.due = NEVER,
		.gaps.to = *notifier,
	};
	if (!semaphores->spares ||
	    !sideband_thread_add(sideband_thread, &semaphores->listener, error)) {
		semaphores_free(semaphores);
		return false;
	}
	learn_numbers(semaphores);
	schedule_all(semaphores, record_clock());
	look_at_due(semaphores);
	semaphores->has_started = true;
	sideband_thread_start(sideband_thread, &semaphores->listener);
	*raised = semaphores;
	return true;
}

/* It may have loaded the file anew since the last look. */
static void take_leave(struct semaphores *semaphores, const struct process *process)
{
	if (process->has_gap)
		gaps_add(&semaphores->gaps, "process %d had not got its semaphores yet",
			 process->pid);
	if (process->due == NEVER)
		return;

	owned(loaded) loaded = loaded_open(&semaphores->loadable, process->pid);
	if (loaded->state == LOAD_DONE)
		loaded_mend_counts(loaded);
}

void semaphores_lower(struct semaphores *semaphores)
{

	g_autoptr(GArray) unheard = sideband_thread_remove(
		semaphores->spares->engine->sideband_thread, &semaphores->listener);
	GHashTableIter each;
	struct process *process;

	hear_of_all(semaphores, unheard);
	g_hash_table_iter_init(&each, semaphores->processes);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&process))
		take_leave(semaphores, process);
	g_hash_table_iter_init(&each, semaphores->processes);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&process))
		spares_detach(semaphores->spares, process->attachment);
	gaps_end(&semaphores->gaps);
	semaphores_free(semaphores);
}
