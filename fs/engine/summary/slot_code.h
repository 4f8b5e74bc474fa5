/* Compiles counting by key: the search for a slot and a cell, and the ring of keys. */
#pragma once

#include "fs/engine/summary/sums_code.h"

/* After the hit has left the writers. */
void emit_ring_owed_bell(struct code *code, const struct counts *counts);

/* Needs HIT_HASH. Places `no_room`, and goes on to `counted`, which has to follow. */
void emit_keyed(struct code *code, const struct counts *counts, struct endings endings);
