/* kernel/, and the groups of its functions and events: module/NAME/ and tracepoint/SYSTEM/. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind kernel_kind;

/* module/ and tracepoint/. The variant is an enum grouping. */
enum grouping {
	GROUPING_MODULE,
	GROUPING_SYSTEM,
};
extern const struct node_kind groups_kind;
