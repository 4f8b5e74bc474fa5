/* The words of `args` that are about the current task, and so mean the same at every site. */
#pragma once

#include "resolver/value/args/args.h"
#include "resolver/value/field/field_builder.h"

/*
 * For a word whose `may_mean_task` is set, unless it names a variable here. `is_listed` if the site
 * has a variable that is called as this task field is. A word that starts from `$task` only leaves
 * a field with a `task_word`.
 */
bool add_task_field(struct field_builder *builder, const struct args *args, struct arg_spec *spec,
		    bool is_listed, GError **error);

/* Once all sites are bound: sees to it that each name means the same at all of them. */
void finish_task_fields(struct plan *plan, const struct args *args);

/*
 * Adds to an empty site the fields of a `task_word`, whose names begin with TASK_VALUE_NAME. `task`
 * is the kernel's struct task_struct, or NULL if the word names no member.
 */
#define TASK_VALUE_NAME "task"
bool bind_task_word(struct field_builder *builder, const struct arg_spec *spec,
		    const struct type *task, GError **error);
