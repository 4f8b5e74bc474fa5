/*
 * Only the kernel's own target knows struct task_struct, and it may be in another process than the
 * target that makes a plan. So a word of `args` that starts from `$task` is left in the plan as a
 * field's `task_word`, and the kernel's target is then asked what it stands for.
 */
#pragma once

#include "resolver/symbol/image.h"
#include "resolver/target/target_kind.h"

/* The answer: a plan whose one site is nowhere, and has only the word's fields. */
struct plan *task_value_plan(struct image *vmlinux, const char *word, GError **error);

bool plan_has_task_words(const struct plan *plan);

/* Asks about each such word of a plan that is not shared yet, and puts the fields in its place. */
bool plan_fill_task_words(struct plan *plan, struct target *kernel, GError **error);
