/* A probe's BPF ring buffers, one for each online CPU, and the code that writes to them. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/common/state.h"

/* Takes their memory from the engine's budget. */
struct rings *rings_new(struct engine *engine, GError **error);
void rings_free(struct rings *rings);
DEFINE_OWNED(rings, rings_free)

/* Once the last program that names them is loaded, their mappings are all that is needed. */
void rings_close_descriptors(struct rings *rings);

/* How many there are; the bytes in each; and in the largest record that a program should write. */
unsigned rings_count(const struct rings *rings);
size_t rings_size(const struct rings *rings);
size_t rings_most_record_bytes(const struct rings *rings, bool is_wide);

/* Sends the scratch's record, or counts it as lost. Long on a machine with many CPUs. */
void emit_output(struct code *code, const struct rings *rings);

/* The daemon is woken by a record in this one. */
const struct ring *rings_bell(const struct rings *rings);

/* Each of these leaves 0 in R0 if it has worked, and keeps R8, R9 and the scratch. */
void emit_write_record(struct code *code, const struct map *ring);
void emit_bell(struct code *code, const struct ring *bell);
