/* A tracepoint's `format` file, as libtraceevent parses it. */
#pragma once

#include "resolver/common/owned.h"

#include <event-parse.h>

struct type;

DEFINE_OWNED(tep_handle, tep_free)

/* Sets `*fields` to the event's own, which live as long as the result. NULL for bad text. */
struct tep_handle *tracepoint_format_parse(const char *text, struct tep_format_field **fields);

/* The same with its print format. If only that is bad, the event has TEP_EVENT_FL_FAILED. */
struct tep_handle *tracepoint_format_parse_whole(const char *text, struct tep_event **event);

/* The type that such a file means by "unsigned int" or "pid_t", if it is a common integer. */
bool tracepoint_format_integer(const char *text, unsigned word_size, struct type *type);
