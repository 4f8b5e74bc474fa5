/*
 * Reading the events of a probe, or with NULL for it those of all probes. A call here waits for
 * that stream's lock, and may itself read the rings; it never waits for an event.
 */
#pragma once

#include "fs/probe/state/probe.h"
#include "fs/probe/state/waiter.h"

#include <sys/stat.h>

struct subscription;

/*
 * One that `follows` waits for more at the end, where another gives end-of-file. A probe's starts
 * at the oldest event kept, and one of all probes now. Borrows the probe.
 */
struct subscription *subscription_open(struct probe_set *set, struct probe *probe,
				       enum encoding encoding, bool follows, GError **error);

/* The same for a probe's `rate`, from the second that is under way. */
struct subscription *subscription_open_rate(struct probe *probe, GError **error);

/* Tells what still waits that no answer will come. */
void subscription_close(struct subscription *subscription);

/*
 * Wakes the read's waiter with its bytes, now or else later if it `may_wait`. Returns false if it
 * does neither. Once the waiter has been woken, another thread may close the subscription.
 */
bool subscription_read(struct subscription *subscription, const struct read_request *read,
		       bool may_wait);

/* Whether a read would not wait. Unless it is NULL, `poller` replaces the one that is to be told.
 */
bool subscription_poll(struct subscription *subscription, const struct waiter *poller);

/* The reader has just been told the size of the file, in order to seek. */
void subscription_expect_seek(struct subscription *subscription, bool was_empty);

/* Forgets the waiting read whose waiter has this data. False if there is none. */
bool subscriptions_cancel_read(struct probe_set *set, struct probe *probe, const void *data);

/* Sets the size and the time of the events as a file, with all that has happened so far. */
void events_measure(struct probe_set *set, struct probe *probe, enum encoding encoding,
		    struct stat *about);

/* The same for `rate`, which is empty while it has no reader. */
void rate_measure(struct probe *probe, struct stat *about);

/* Empties a probe's history, and has its files start again at offset 0. */
void events_clear(struct probe *probe);
