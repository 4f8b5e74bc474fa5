/* The kinds of node that open as a stream of events. */
#pragma once

#include "fs/probe/subscription.h"
#include "fs/tree/core/node.h"

/* The variant is an enum encoding. A link leads to the stream of its name with a dot in front. */
extern const struct node_kind events_kind;
extern const struct node_kind events_link_kind;
extern const struct node_kind log_kind;
extern const struct node_kind rate_kind;

/* A probe made by `touch`, and one that lasts while it is open. */
extern const struct node_kind probe_file_kind;
extern const struct node_kind live_file_kind;
