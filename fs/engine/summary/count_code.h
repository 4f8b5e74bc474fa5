/* Compiles the counting of an event. */
#pragma once

#include "fs/engine/summary/counts.h"

/*
 * Once the scratch's record has its stack, and before its beginning is appended. Counts it if the
 * daemon has asked for that. Goes on if it is to be sent, and else jumps to `unsent`.
 */
void emit_counting(struct code *code, const struct counts *counts, struct label unsent);

/*
 * For a program whose every hit is one event, before it has a scratch. Where nothing but their
 * number is wanted, counts the hit and jumps to `counted`.
 */
void emit_counting_at_once(struct code *code, const struct counts *counts, struct label counted);
