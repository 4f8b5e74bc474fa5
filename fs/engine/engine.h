/*
 * The engine makes everything that probefs has in the kernel, and this is its only public header.
 * A mount has one `struct engine`. Each plan at work has a `struct capture`, which records the hits
 * of its sites and hands them over in time order.
 *
 * "Waits" marks a call that can wait on the kernel for seconds. The others return at once.
 */
#pragma once

#include "fs/filter/filter.h"
#include "fs/record/record.h"
#include "fs/stack/stack.h"
#include "fs/summary/aggregation.h"
#include "fs/summary/count_taker.h"
#include "fs/system/lease.h"
#include "fs/system/scope.h"
#include "resolver/resolver.h"

/* The mount's part. Once it has started, any thread may call it. */

struct engine;

/* `memory` is for all rings together. `buffer` is a ring's size, or 0 for a share of that. */
struct engine *engine_open(size_t buffer, size_t memory, GError **error);
void engine_close(struct engine *engine);
DEFINE_OWNED(engine, engine_close)

/* As `engine_open`, for `--check`. Adds lines on what this kernel can do, or why it fails. */
struct engine *engine_check(GString *text);

/* Adds the same for `status`. */
void engine_describe(const struct engine *engine, GString *text);

bool engine_has_kprobes(const struct engine *engine);
bool engine_has_uprobes(const struct engine *engine);

/* What values it can record, and how many. It needs no engine, so a parser can ask too. */
const struct engine_limits *engine_limits(void);

/* Sets what the resolver has to know of this kernel. Call it before there are threads. */
void engine_inform_resolver(const struct engine *engine, struct resolver_options *options);

/* The number in the names of all that this mount makes in the kernel. */
uint32_t engine_owner(const struct engine *engine);

size_t engine_memory_used(struct engine *engine);

/*
 * Removes what dead mounts have left in the kernel, and all that is left of this one: call it
 * before the first capture or after the last. False if something was still in use. Waits.
 */
bool engine_clean_up(struct engine *engine);

/*
 * Some system calls damage the kernel's state if their caller is killed meanwhile, so the engine
 * has the supervisor make them. Takes over the daemon's end of a SOCK_SEQPACKET pair.
 */
void engine_set_supervisor(struct engine *engine, pid_t supervisor, int socket);

/*
 * The supervisor's end: makes one call, or returns false if there will be no more. `held` starts as
 * -1, and is a descriptor to keep open until the next call.
 */
bool engine_serve_call(int socket, int *held);

/* Start and end the engine's own threads. Captures can exist only in between. */
bool engine_start(struct engine *engine, unsigned parsers, GError **error);
void engine_stop(struct engine *engine);

/*
 * No capture records what the daemon, the supervisor and the parsers do themselves. Keep the pids
 * of the `parsers` here, and put 0 in place of one before that pid can be reused.
 */
pid_t *engine_parser_pids(const struct engine *engine);
bool engine_owns_thread(const struct engine *engine, pid_t thread);

/* Call it when a CPU has come online. Waits. */
void engine_follow_cpus(struct engine *engine);

/*
 * The kernel changes one probe at a time, and thousands of sites take it a minute. So work on many
 * sites pauses now and then, until the smaller work that began after it is done. A batch makes
 * this thread's calls count as one piece of work on so many sites. In a nested batch, the latest
 * size holds for the whole.
 */
struct engine_batch *engine_batch_begin(struct engine *engine, unsigned sites);
void engine_batch_end(struct engine_batch *batch);
DEFINE_OWNED(engine_batch, engine_batch_end)

/* The rest of the block is a batch. */
#define ENGINE_BATCH(engine, sites)                                                                \
	G_GNUC_UNUSED owned(engine_batch) batch = engine_batch_begin(engine, sites)

/* Whether a large batch is under way, so that each call that waits has to wait for a pause. */
bool engine_is_busy(struct engine *engine);

/* While this is on, no other work reaches the kernel, which lets `lease_yield` go first. */
void engine_hold_back(struct engine *engine, bool on);

/* A probe's part. One thread at a time may read a capture, while another makes the other calls. */

struct capture;

/*
 * Puts a notice into the stream that a capture feeds. If it feeds none just now, returns false and
 * is asked again later. It is called from the engine's thread, and within `capture_arm` and
 * `capture_close`, both of which wait for that thread.
 */
typedef bool capture_notify(void *data, const struct capture *capture, const char *text);

/* For the plan's `start`: each as its namesake below. */
struct start_options {
	struct scope *scope;
	enum stack_kind stack;
	struct lease *lease;

	bool is_earlier; /* its point would come before the end's in one function */
};

struct capture_options {
	struct plan *plan;
	struct scope *scope; /* or NULL */
	enum stack_kind stack;
	const bool *omitted; /* for each site of the plan, whether to leave it out; or NULL */
	struct start_options start;

	/* These must outlast the capture. */
	const struct filter *filter;	       /* or NULL; the kernel applies what it can of it */
	const struct event_layout *layout;     /* what the filter's names mean */
	const struct aggregation *aggregation; /* what to count; or NULL */
	struct lease *lease;		       /* on the plan's file, or NULL; yielding disarms */
	struct resolver *resolver;	       /* names the frames of stacks */
	capture_notify *notify;
	void *notify_data;
};

/* Starts disarmed. Sites that the kernel refuses are left out, unless that is all. These wait. */
struct capture *capture_open(struct engine *engine, const struct capture_options *options,
			     GError **error);
bool capture_arm(struct capture *capture, bool on, GError **error);
void capture_close(struct capture *capture);
DEFINE_OWNED(capture, capture_close)

/* What one hit of a uprobe costs its target, in ns. The first call measures that, and waits. */
uint64_t engine_uprobe_cost(struct engine *engine);

/*
 * An idle hit belongs to no call. This descriptor is readable while some capture has had a number
 * of them since they were last counted. The next four calls are only for plans that can have them.
 */
int engine_idle_signal(const struct engine *engine);

/* The part for the plan's `start`, or NULL. Only those four calls take it. */
struct capture *capture_of_start(const struct capture *capture);

/* Sites at one address are one breakpoint. For each site, the first of those; a new array. */
unsigned *capture_first_sites(const struct capture *capture);

/* The idle hits so far, by each breakpoint's first site; a new array. */
uint64_t *capture_count_idle_hits(struct capture *capture);

/* Their sum, which leaves the descriptor as it is. */
uint64_t capture_idle_total(const struct capture *capture);

/* What one hit of its kprobes costs, in ns, as far as those have shown. */
uint64_t capture_kprobe_cost(const struct capture *capture);

/* How many sites it has in the kernel. */
unsigned capture_site_count(const struct capture *capture);

/* The bytes in each CPU's ring. */
size_t capture_ring_size(const struct capture *capture);

/* Adds the lines of a probe's `info`, as new strings that are not yet safe on a terminal. */
void capture_describe(struct capture *capture, GPtrArray *lines);

/* The same for its `program`, the listing of its BPF code. */
void capture_list(const struct capture *capture, GPtrArray *lines);

/* Starts a round of reading, which will see all that was recorded before this call. */
void capture_begin_round(struct capture *capture);

/* The oldest record not later than `horizon`, which must not be after the round began; or NULL. */
const struct record *capture_peek(struct capture *capture, uint64_t horizon);
void capture_consume(struct capture *capture);

/* Whether it can be left unread. If not, its records must be read while they are fresh. */
bool capture_is_recorder(const struct capture *capture);

/* Takes a record's `tid` or `pid`. False where that cannot be known. */
bool capture_thread_has_exited(const struct capture *capture, uint32_t tid);

/* A record that finds no room causes each of these too. */
enum wakeup {
	WAKE_AT_FIRST,	  /* a record is there */
	WAKE_FILLING,	  /* a ring is an eighth full */
	WAKE_NEARLY_FULL, /* three quarters */
};

/*
 * Has an epoll set report `key` when that happens, in place of what was asked for before. The set
 * and the key are always the same. False if it has happened already, and no report may come.
 */
bool capture_watch(struct capture *capture, enum wakeup wakeup, int epoll, uint64_t key);

/* Makes room in the rings that are nearly full, by counting their oldest records as lost. */
void capture_trim(struct capture *capture);

/*
 * The kernel counts events for the summary in slots, one or more for each key. A slot knows only a
 * hash of its key, so its first hit is also sent as a RECORD_KEY, through a ring that events cannot
 * fill. A hit that finds no slot goes the same way. None of this needs a system call on a map.
 */

/* Whether it can count at all. It cannot if the daemon has to apply a part of the filter. */
bool capture_can_count(const struct capture *capture);

/* Whether each event from now on is counted, and whether it is sent. At first it is only sent. */
void capture_set_output(struct capture *capture, bool counts, bool sends);

/*
 * Taking the counts has three steps: close them, read a round of records to its end, which names
 * their slots, and take them. They then hold each event that was counted before the first step.
 * Closing can wait 10 ms for a program that is preempted.
 */
void capture_close_counts(struct capture *capture);
void capture_take_counts(struct capture *capture, struct count_taker *taker);

/* Whether to take them now, though nobody asks. `capture_watch` reports that too. */
bool capture_counts_are_due(const struct capture *capture);

/* The hits so far whose program the kernel skipped, and the calls that found no room. Waits. */
uint64_t capture_missed(struct capture *capture);

/* The beginnings and ends of calls or spans so far that found no other half. Waits. */
uint64_t capture_unpaired(struct capture *capture);

/* Why an armed capture does not record all that it should, or NULL. Any thread may ask. */
const char *capture_fault(struct capture *capture);
