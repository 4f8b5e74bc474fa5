/* Counts a capture's events in the kernel, by key. tables.h says how. */
#pragma once

#include "fs/engine/summary/count_options.h"

struct counts *counts_new(const struct count_options *options, GError **error);
const struct aggregation *counts_aggregation(const struct counts *counts);
void counts_free(struct counts *counts);
DEFINE_OWNED(counts, counts_free)

/* Once the last program that counts is loaded. */
void counts_close_descriptors(struct counts *counts);

/* The kernel's memory that they take. */
size_t counts_bytes(const struct counts *counts);

void counts_set_output(struct counts *counts, bool is_counted, bool is_sent);

/*
 * The ring of keys and its state; NULL without keys. Its records have their slot, or NO_SLOT, in
 * place of the header's `refused`.
 */
const struct ring *counts_key_ring(const struct counts *counts);
struct ring_state *counts_key_state(const struct counts *counts);

/* So much in that ring makes the counts due. */
size_t counts_key_threshold(void);

/* Whether the key has the stack of the hit, or that of a span's start. */
bool counts_use_stack(const struct counts *counts, bool of_start);

bool counts_are_due(const struct counts *counts);
