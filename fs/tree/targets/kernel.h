/* kernel/ and timer/, and the groups module/NAME/ and tracepoint/SYSTEM/. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind timers_kind;
extern const struct node_kind kernel_kind;

/* module/ and tracepoint/. The variant is an enum grouping. */
enum grouping {
	GROUPING_MODULE,
	GROUPING_SYSTEM,
};
extern const struct node_kind groups_kind;
