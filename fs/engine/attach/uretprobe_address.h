/*
 * Before Linux 6.6, bpf_get_func_ip does not say where a uretprobe's function is. But all those
 * kernels keep the address where the helper later finds it, in the struct uprobe_dispatch_data that
 * `current->utask->vaddr` points to. Where these two members lie is found by trial, with a uprobe
 * on the daemon's own code.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

/* Makes the trial if there is need, and waits for it. Safe to use from any thread. */
bool uretprobe_address_prepare(struct engine *engine, GError **error);

/* After that: R0 = the address of the function that has returned. */
void emit_uretprobe_address(struct code *code, const struct engine *engine);
