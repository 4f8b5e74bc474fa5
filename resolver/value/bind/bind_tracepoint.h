/* Binds `args` to the fields of a tracepoint. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/args/args.h"

/* As bind_site, from the text of the tracepoint's `format` file. */
bool bind_tracepoint(struct site *site, const char *format, struct args *args, GError **error);
