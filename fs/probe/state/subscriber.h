/*
 * A reader of a journal, with the reads and the poll that wait on it. All this needs the lock of
 * the journal's owner. `has_ended` says that no more events will come.
 */
#pragma once

#include "fs/probe/state/waiter.h"

#define NO_LIMIT UINT64_MAX

struct subscriber {
	struct reader reader;
	GArray *parked;	      /* struct read_request, oldest first */
	struct waiter poller; /* or all zero */
	uint64_t limit;	      /* where this pass over a log ends */
	bool gave_data;	      /* to the latest read */
	bool was_measured;
	bool was_empty; /* when it was measured */
};

void subscriber_open(struct subscriber *subscriber, struct view *view, bool follows);
void subscriber_close(struct subscriber *subscriber);

/* Wakes the read's waiter, or returns false if it would have to wait. */
bool subscriber_answer(struct subscriber *subscriber, const struct read_request *read,
		       bool has_ended);

bool subscriber_is_readable(const struct subscriber *subscriber, bool has_ended);

/* Gives up the earlier one. */
void subscriber_set_poller(struct subscriber *subscriber, struct waiter poller);

/* Answers the reads and polls that can now be answered. */
void subscribers_wake(struct journal *journal, bool has_ended);

/* Forgets the parked read whose waiter has this data. False if there is none. */
bool subscribers_cancel_read(struct journal *journal, const void *data);
