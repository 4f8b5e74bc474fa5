/*
 * One probe's events, from the engine's records to its journal and its summaries. Nothing here
 * waits or locks; the caller lets one thread in at a time.
 */
#pragma once

#include "fs/stream/handover.h"
#include "fs/stream/rate.h"

/* What a change of settings starts again. */
struct restart {
	enum summary_part parts;
	bool clears_history;
};

struct stream {
	struct journal journal;
	struct event_source *source; /* NULL once the stream has ended */
	struct handover *handover;   /* while the settings change */
	struct restart restart;	     /* of that change */
	struct summary *summary;
	struct rate *rate;	 /* while that has readers */
	bool is_summary_only;	 /* hits are counted, and give no events */
	bool has_pairs;		 /* its events are calls or spans */
	uint64_t complete_until; /* no later event will have an earlier time */
	bool is_behind;		 /* the last drain left records that were due */
	uint64_t records;	 /* read from the kernel */
	uint64_t events;
	uint64_t lost;
	uint64_t missed;
	uint64_t unpaired;
};

/* A stream borrows each source, until a change has replaced it or the stream has ended. */
void stream_init(struct stream *stream, struct event_source *source, size_t history);
void stream_destroy(struct stream *stream);

/* Frees the history and the summaries of a stream that has ended and has no reader. */
void stream_empty(struct stream *stream);

/* Turns up to `most` of the records made by `horizon`, a time now past, into events. */
void stream_drain(struct stream *stream, uint64_t horizon, uint64_t most);

/* Takes in every record. */
void stream_catch_up(struct stream *stream);

/* The same, and what the kernel has counted, so that the summary has all that has happened. */
void stream_take_counts(struct stream *stream);

/* Does so if the kernel is running out of room for counts, and says whether it has. */
bool stream_take_due_counts(struct stream *stream);

void stream_restart_summary(struct stream *stream, enum summary_part parts);
void stream_set_summary_only(struct stream *stream, bool on);

/* `rate` is about to have a reader, or has lost one. */
void stream_open_rate(struct stream *stream);
void stream_close_rate(struct stream *stream);

/* Gives the readers of `rate` what has been counted since the last time. */
void stream_end_second(struct stream *stream);

/* Whether records must be read as they come, even if nobody is reading. */
bool stream_is_counting(const struct stream *stream);

/* As `capture_watch`, for both captures while the settings change. */
bool stream_watch(struct stream *stream, enum wakeup wakeup, int epoll, uint64_t key);

/* These take the totals of the current source's capture. The first says whether it has grown. */
bool stream_note_missed(struct stream *stream, uint64_t missed);
void stream_note_unpaired(struct stream *stream, uint64_t unpaired);

/* Shows the trees of threads that exited within their outermost call. False without new events. */
bool stream_end_abandoned_graphs(struct stream *stream);

/* Puts a sentence after the events so far, to say what they do not show. */
void stream_add_notice(struct stream *stream, const char *text);

/*
 * A change of settings: begin, arm the successor, cut, look until no straggler is awaited, disarm
 * the source, finish. To back out, finish without a cut. Finishing returns whether the successor
 * has taken over.
 */
void stream_begin_change(struct stream *stream, struct event_source *successor,
			 struct restart restart);
void stream_cut(struct stream *stream);
bool stream_awaits_stragglers(struct stream *stream, bool is_last_look);
bool stream_finish_change(struct stream *stream);

/* Takes in what is left, and lets go of the source. Disarm its capture first. */
void stream_end(struct stream *stream);

/* The `stats` lines that the stream knows. `is_taken_out` says that no site is in use. */
void stream_describe(const struct stream *stream, bool is_taken_out, GString *text);
