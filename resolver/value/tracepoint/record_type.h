/* The type of a tracepoint's field, from the text with which its `format` file declares it. */
#pragma once

#include "resolver/value/type/tracepoint_format.h"
#include "resolver/value/type/type.h"

/* Of the field if it is a number, or of one element if it is an array; else TYPE_UNKNOWN. */
struct type record_number_type(const struct tep_format_field *source);

/* An array of char, of fixed length or not. */
bool record_is_text(const struct tep_format_field *source);

/* The whole type. The kernel's types are looked up only when something follows a pointer. */
struct type record_type(const struct pc_context *context, const struct tep_format_field *source);

/* A field that passes for a number can be a typedef of a pointer, as cap_user_header_t is. */
struct type record_type_to_follow(struct type type);
