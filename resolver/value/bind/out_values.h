/* The words of `args` that are read at the return of a `call`, through what its entry saved. */
#pragma once

#include "resolver/value/args/args.h"
#include "resolver/value/scope/scope.h"

/* The two ends of a call. */
struct call_scopes {
	struct variable_scope *entry;
	struct variable_scope *exit;
	GArray *saved; /* as in struct args; NULL if both are at one instruction */
};

/* As arg_spec_evaluate. Adds to `saved` what the value needs of the entry. */
bool out_evaluate(struct call_scopes *call, const struct arg_spec *spec, struct value *value,
		  GError **error);

/* Finds a result in memory by the address that the entry had. It needs no `entry`. */
void out_locate_result(struct call_scopes *call);

/* Once all ends are bound: makes a SITE_CALL_BEGIN save what they need. */
void bind_saved(struct site *site, const struct pc_context *context, struct args *args);

/* Adds to `members` each NAME for which a word has `out.NAME`, and which is a member of `out`. */
void find_out_members(const struct pc_context *context, struct args *args, GHashTable *members);
