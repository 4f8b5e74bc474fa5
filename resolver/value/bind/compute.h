/* Works out a VALUE's casts, operators and accessors. The caller supplies the operands. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/scope/scope.h"

struct operands {
	const struct pc_context *context; /* has the types that casts name */
	struct arena *arena;
	const struct variable_scope *scope; /* whose variables hide types; or NULL */
	const struct type *task;	    /* struct task_struct, if the caller has found it */

	/*
	 * Finds a variable or a raw form, but no constant and nothing of the task. It may take the
	 * first accessors too, and then says how many. False without an error if there is no such
	 * variable. NULL for a word that is only about the task.
	 */
	bool (*find)(const struct operands *operands, const struct arg_spec *spec,
		     struct value *value, unsigned *used, GError **error);
	void *data;
};

/* False without an error where a variable is missing; the word's `missing` then names it. */
bool value_compute(const struct operands *operands, const struct arg_spec *spec,
		   struct value *value, GError **error);
