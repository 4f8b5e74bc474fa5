/* Holds the fields that the evaluator made to what is true of a tracepoint's record. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/type/tracepoint_format.h"

/*
 * For the site's fields from `first` on. A read past the end of one of the record's arrays is
 * refused, or gives `?` if only a hit can tell. A system call's pointers are followed only into
 * user memory.
 */
bool confine_reads(struct site *site, unsigned first, const struct tep_format_field *sources,
		   GError **error);
