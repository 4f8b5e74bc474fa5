/* Binds one site and describes the outcome as a line of text. */
#pragma once

#include "arch/machines.h"
#include "resolver/plan/plan.h"
#include "resolver/value/common/pc_context.h"

/* A plan with that one site, or NULL. With `format`, the site is a tracepoint's. */
struct plan *bound_plan(const struct pc_context *context, enum site_role role, const char *format,
			const char *args, GError **error);

/*
 * "count=%dx:u64 name=+0(%di):string flag=computed x=?", in the notation of raw values, with " if
 * VALUE" after a field for each of its guards; or "ERRNO: message".
 */
char *bound_text(const struct pc_context *context, const char *format, const char *args);

/* Fails the test unless the site's values fit a record, and their code half a program. */
void assert_within_limits(const struct plan *plan);
