/*
 * A kprobe loses a hit in two ways. The kernel may be unable to handle it, as when it is handling
 * another, and counts that. Or it counts the hit as handled and skips the program.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/bpf/code.h"

/* Borrows the events. */
struct kprobe_misses *kprobe_misses_new(const struct dynamic_events *dynamic_events,
					bool walks_user_stack, GError **error);
void kprobe_misses_free(struct kprobe_misses *misses);

void emit_kprobe_run(struct code *code, const struct kprobe_misses *misses,
		     const struct kernel_event *event);

/* The programs must be attached from the start on. Waits. */
void kprobe_misses_start(struct kprobe_misses *misses);

/* At least so many since the start. Waits. */
uint64_t kprobe_misses_count(struct kprobe_misses *misses);
