/*
 * Before Linux 6.6 a uretprobe's program is not told where its function is, and so cannot find the
 * file's variables. A companion, which is a uprobe at the function's entry, notes for the thread
 * how far the file is from its link addresses.
 */
#pragma once

#include "fs/engine/attach/kernel_event.h"
#include "fs/engine/bpf/map.h"

/* Whether one of the probe's sites reads the scratch's `address`. */
bool probe_needs_address(const struct plan *plan, const struct kernel_probe *probe);
bool probe_needs_companion(const struct engine *engine, const struct plan *plan,
			   const struct kernel_probe *probe);

struct map *load_biases_new(GError **error);

/* Sets the `program` of an event of EVENT_COMPANIONS. */
bool companions_load(struct kernel_event *event, const struct plan *plan, const struct map *biases,
		     GError **error);

/* At a uretprobe: R0 = the address of `place` at run time, or 0 if that was not noted. */
void emit_noted_address(struct code *code, const struct plan *plan, const struct map *biases,
			const struct site *place);
