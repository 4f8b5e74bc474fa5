/* One program serves all the probes of a kernel event, and tells them apart by their address. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/bpf/frame.h"

/*
 * Sets the scratch's `address` where a site needs it. Then jumps to the one of `labels` that has
 * the index of the probe that was hit, or else to `unknown`.
 */
void emit_dispatch(struct code *code, const struct dynamic_events *dynamic_events,
		   const struct kernel_event *event, const struct label *labels,
		   struct label unknown);
