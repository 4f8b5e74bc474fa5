/* Gives a tracepoint's field the words of its print format. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/common/pc_context.h"
#include "resolver/value/type/tracepoint_format.h"

/* Looks up the enumerators that formats name, for all the events of one plan. */
struct kernel_constants {
	const struct pc_context *context;
	GHashTable *by_name; /* NULL until one is looked up */
};

void kernel_constants_clear(struct kernel_constants *constants);

/* For `:name`. `format` is the text of the event's file. */
bool add_in_words(struct site *site, const char *name, const struct tep_format_field *source,
		  const char *format, struct kernel_constants *constants, GError **error);

/* As add_recorded. A filter can also use those of the field's words that need no look-up. */
void add_with_words(struct site *site, const char *name, const struct tep_format_field *source,
		    const char *format);
