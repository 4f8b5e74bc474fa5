/* Shows a tracepoint's field as the kernel recorded it, which needs no types but its format's. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/type/tracepoint_format.h"

/* A new field for the site, but not yet in it. */
struct field *recorded_number(struct site *site, const char *name,
			      const struct tep_format_field *source, const struct type *type);

/* As it is by default: a pointer in hex, whatever it points to, and an array of any length. */
void add_recorded(struct site *site, const char *name, const struct tep_format_field *source);

/* Whether the cast is one to numbers of an array's elements. */
bool cast_is_of_elements(const struct tep_format_field *source, const struct cast *cast);

/* For such a cast. Without a count of its own, it takes in the whole array. */
bool add_recorded_elements(struct site *site, const char *name,
			   const struct tep_format_field *source, const struct cast *cast,
			   GError **error);

/* Whether it is `:bytes` of an array whose length varies, which then needs no brackets. */
bool cast_is_of_all_bytes(const struct tep_format_field *source, const struct cast *cast);
void add_recorded_bytes(struct site *site, const char *name, const struct tep_format_field *source);
