/*
 * The kernel does all its work on probes under one mutex, and a read of `stats` needs that many
 * times over. So a large batch comes in pieces, and pauses between them until the small batches
 * that have queued up behind it are done.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Those that are under way. Safe to use from any thread. */
struct batches;

struct batches *batches_new(void);
void batches_free(struct batches *batches);

struct batch {
	struct batches *batches; /* NULL if it is a part of another */
	GList link;
	bool is_large;
	int64_t begun;
	int64_t next_pause;
};

void batch_begin(struct batch *batch, struct batches *batches);
void batch_end(struct batch *batch);

/* The rest of the block is one batch of this thread. It never waits. */
#define BATCH(tracefs)                                                                             \
	__attribute__((cleanup(batch_end))) struct batch batch;                                    \
	batch_begin(&batch, (tracefs)->batches)

/* This thread's batch changes so many sites. Without this it counts as small. */
void batch_set_size(unsigned sites);

bool batches_have_large(struct batches *batches);

/* Call it before each piece that changes the kernel, holding no lock that a small batch needs. */
void batches_give_way(struct batches *batches);

/* While this is on, no piece begins. */
void batches_hold_back(struct batches *batches, bool on);
