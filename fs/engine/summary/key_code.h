/* Compiles the reading of a finished record: what it is counted under, and with what value. */
#pragma once

#include "fs/engine/summary/internal.h"

/*
 * Sets HIT_KIND, and unless that is NUMBER_NONE, HIT_VALUE and HIT_BUCKET. The code never jumps to
 * `impossible`, but the verifier has to see that offsets are in bounds.
 */
void emit_find_value(struct code *code, const struct counts *counts, struct label impossible);

/* After that, sets HIT_HASH, which is never 0. Equal hashes mean equal keys and equal kinds. */
void emit_hash_key(struct code *code, const struct counts *counts, struct label impossible);
