/* Finds the value that a word of `args` names. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/scope/scope.h"

/* Whether the word is one for task_fields.h at this site, and so not one to evaluate. */
bool arg_spec_means_task(struct variable_scope *scope, const struct arg_spec *spec);

/* False without an error where the site has no variable of that name. */
bool arg_spec_evaluate(struct variable_scope *scope, const struct arg_spec *spec,
		       struct value *value, GError **error);

/* As the `find` of struct operands. */
bool scope_find_operand(struct variable_scope *scope, const struct arg_spec *spec,
			struct value *value, unsigned *used, GError **error);

/* What follows "ret." for one of Go's several results. */
const char *result_name(const struct variable_scope *scope, unsigned index);
