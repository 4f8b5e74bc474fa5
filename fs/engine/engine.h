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
#include "fs/system/lease.h"
#include "fs/system/scope.h"
#include "resolver/resolver.h"

#include <signal.h>

/* The mount's part. Once the threads are known, any of them may call it. */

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
bool engine_serve_call(const struct engine *engine, int socket, int *held);

/* Start and end the engine's own threads. Captures can exist only in between. */
bool engine_start(struct engine *engine, GError **error);
void engine_stop(struct engine *engine);

/*
 * No capture records what probefs does itself. This notes the threads that the process has now,
 * the supervisor and `parsers` (pid_t). Call it before the first capture, and start no more.
 */
void engine_learn_threads(struct engine *engine, const GArray *parsers);
bool engine_owns_thread(const struct engine *engine, pid_t thread);

/* Call it when a CPU has come online, and then ask each capture whether it lacks one. Waits. */
void engine_follow_cpus(struct engine *engine);

/* From now on, closing a capture may leave the slow part to `engine_clean_up`. */
void engine_begin_shutdown(struct engine *engine);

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

struct capture_options {
	struct plan *plan;
	const struct filter *filter; /* or NULL; the kernel applies what it can of it */
	struct scope *scope;	     /* or NULL */
	enum stack_kind stack;
	const bool *omitted; /* for each site of the plan, whether to leave it out; or NULL */
	bool may_share;	     /* one record may serve several sites; only without a filter */

	/* These must outlast the capture. */
	struct lease *lease;	   /* on the plan's file, or NULL; yielding disarms */
	struct resolver *resolver; /* names the frames of stacks */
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

/* How many sites it has in the kernel. */
unsigned capture_site_count(const struct capture *capture);

/* The bytes in each CPU's ring. */
size_t capture_ring_size(const struct capture *capture);

/*
 * For each site of the plan, the one whose records tell of its hits: itself, or an earlier one that
 * reads the same values at the same address.
 */
const unsigned *capture_recorded_as(const struct capture *capture);

/* Whether the filter may keep some hits of the plan's site from being recorded. */
bool capture_filters_site(const struct capture *capture, unsigned site);

/* Adds the lines of a probe's `info`, as new strings that are not yet safe on a terminal. */
void capture_describe(const struct capture *capture, GPtrArray *lines);

/* Starts a round of reading, which will see all that was recorded before this call. */
void capture_begin_round(struct capture *capture);

/* The oldest record not later than `horizon`, which must not be after the round began; or NULL. */
const struct record *capture_peek(struct capture *capture, uint64_t horizon);
void capture_consume(struct capture *capture);

/*
 * Writes the values of a hit that is not yet consumed, as fs/record/values.h lays them out, and
 * returns their size, which is within the bound. `site` is any that is recorded as the hit's.
 */
size_t capture_values_bound(const struct capture *capture, const struct record *hit, unsigned site);
size_t capture_write_values(const struct capture *capture, const struct record *hit, unsigned site,
			    uint8_t *block);

/* Whether records were taken from the kernel and not consumed, for which no wake-up will come. */
bool capture_holds_records(const struct capture *capture);

/*
 * A flight recorder keeps the newest records when it is full, and wakes its reader at the first.
 * Any other capture keeps the oldest, and wakes its reader only when it is filling up.
 */
bool capture_is_recorder(const struct capture *capture);

/* Has an epoll set report `key`, once, at the next wake-up. */
void capture_watch(struct capture *capture, int epoll, uint64_t key);

/*
 * To see each hit promptly, the reader has to poll such a capture, or else put it to sleep, which
 * may fail. A sleeping capture sends the process CAPTURE_ALARM at a hit. That slows the target, so
 * wake it when records come. Every thread must block the signal.
 */
bool capture_needs_polling(const struct capture *capture);
void capture_sleep(struct capture *capture, bool on);
bool capture_is_asleep(const struct capture *capture);
#define CAPTURE_ALARM SIGURG

/* An alarm does not say whose it is: tell each sleeping capture. True if this has woken it. */
bool capture_hear_alarm(struct capture *capture);

/* What has left no record so far, and is not among the losses that records announce. */
struct unrecorded {
	uint64_t missed;  /* hits that a kprobe could not take */
	uint64_t dropped; /* hits that were too large */
	uint64_t skipped; /* consecutive records that the kernel's reader passed over */
};

/* Waits. */
struct unrecorded capture_unrecorded(struct capture *capture);

/* Whether that is worth asking whenever there have been hits. */
bool capture_may_miss(const struct capture *capture);

/* The hits before filter and scope, by the site that they are recorded as. A new array. Waits. */
uint64_t *capture_count_hits(const struct capture *capture);

/* Why an armed capture does not record all that it should, or NULL. Waits if the second says so. */
const char *capture_fault(struct capture *capture);
bool capture_fault_waits(const struct capture *capture);

/* Whether an armed capture has to be opened anew to follow the CPUs that are online. */
bool capture_lacks_cpu(struct capture *capture);
