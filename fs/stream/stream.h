/*
 * One probe's events, from the engine's records to its journal and its summaries. Nothing here
 * waits or locks; the caller lets one thread in at a time.
 */
#pragma once

#include "fs/stream/handover.h"
#include "fs/summary/histogram.h"
#include "fs/summary/top.h"

struct stream {
	struct journal journal;
	struct event_source *source; /* NULL once the stream has ended */
	struct handover *handover;   /* while the settings change */
	struct top *top;	     /* or NULL */
	struct histogram *histogram; /* for a call */
	uint64_t complete_until;     /* no later event will have an earlier time */
	bool is_behind;		     /* the last drain left records that were due */
	uint64_t records;	     /* read from the kernel */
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

/* Takes in everything that has happened. */
void stream_catch_up(struct stream *stream);

/* Whether records must be read as they come, even if nobody is reading. */
bool stream_is_counting(const struct stream *stream);

/* As `capture_watch`, for both captures while the settings change. */
bool stream_watch(struct stream *stream, enum wakeup wakeup, int epoll, uint64_t key);

/* These take the totals of the current source's capture. The first says whether it has grown. */
bool stream_note_missed(struct stream *stream, uint64_t missed);
void stream_note_unpaired(struct stream *stream, uint64_t unpaired);

/* Puts a sentence after the events so far, to say what they do not show. */
void stream_add_notice(struct stream *stream, const char *text);

/*
 * A change of settings: begin, arm the successor, cut, look until no straggler is awaited, disarm
 * the source, finish. To back out, finish without a cut. Finishing returns whether the successor
 * has taken over.
 */
void stream_begin_change(struct stream *stream, struct event_source *successor);
void stream_cut(struct stream *stream);
bool stream_awaits_stragglers(struct stream *stream, bool is_last_look);
bool stream_finish_change(struct stream *stream);

/* Clears the history and the histogram, which were made under other settings. */
void stream_clear(struct stream *stream);

/* Takes in what is left, and lets go of the source. Disarm its capture first. */
void stream_end(struct stream *stream);

/* The `stats` lines that the stream knows. `is_taken_out` says that no site is in use. */
void stream_describe(const struct stream *stream, bool is_taken_out, GString *text);
