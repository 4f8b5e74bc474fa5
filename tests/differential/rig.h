/* Runs code in the kernel without a probe: its registers and its scratch are in shared memory. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/bpf/map.h"

#define RIG_RESULTS 16

struct rig_result {
	uint64_t is_reached;
	uint64_t number;
};

struct rig_inputs {
	uint64_t registers[64]; /* a struct pt_regs */
	struct rig_result results[RIG_RESULTS];
};

struct rig {
	struct map *scratch_map;
	struct map *inputs_map;
	struct scratch *scratch;
	struct rig_inputs *inputs;
	bool can_sleep;
	bool has_atomics; /* beyond the plain addition */
};

/* On failure all of these say why, and exit. */
struct rig *rig_new(void);
void rig_free(struct rig *rig);
DEFINE_OWNED(rig, rig_free)

/* With CONTEXT and SCRATCH set. */
struct code *rig_code(const struct rig *rig);

/* Notes that the code came here, and what was in R0. */
void emit_result(struct code *code, unsigned index);

/* Ends the code and returns its program. `what` is for a failure. */
int rig_load(struct code *code, bool is_sleepable, const char *what);
void rig_run(const struct rig *rig, int program);

G_GNUC_NORETURN void give_up(const char *format, ...) G_GNUC_PRINTF(1, 2);
