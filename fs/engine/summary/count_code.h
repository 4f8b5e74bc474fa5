/* Compiles the counting of an event. */
#pragma once

#include "fs/engine/summary/counts.h"

/*
 * Once the scratch's record has its stack, and before its beginning is appended. Counts it if the
 * daemon has asked for that. Goes on if it is to be sent, and else jumps to `unsent`.
 */
void emit_counting(struct code *code, const struct counts *counts, struct label unsent);
