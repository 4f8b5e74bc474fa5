/*
 * Binding answers "what can be read here, and how": it turns `args` into the fields of
 * a site whose address is already chosen.
 */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/args/args.h"
#include "resolver/value/common/pc_context.h"

/*
 * Adds fields to `site`, by its role: SITE_CALL_BEGIN takes all but the return value and
 * `out.`, SITE_CALL_END only those, and both get `frame` and `thread`. SITE_CALL_WHOLE is bound
 * twice, at an entry and at a return. A variable that this site does not have becomes a
 * FIELD_UNKNOWN; whether any site had it is remembered in `args`.
 */
bool bind_site(struct site *site, const struct pc_context *context, struct args *args,
	       GError **error);

/* The same for a return of a `call`, which can use the parameters of that entry. */
bool bind_call_end(struct site *site, const struct pc_context *context,
		   const struct pc_context *entry, struct args *args, GError **error);

/* On a PC_ENTRY site: no event if the return address is within [start, end), as `address`. */
void bind_skip_callers(struct site *site, const struct pc_context *context, uint64_t start,
		       uint64_t end);

/* The names of the variables that can be read at the site. */
GPtrArray *variables_at(const struct pc_context *context);
