/* The place within a function that a probe watches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_CALL,
	POINT_LINE,
	POINT_OFFSET,
};

struct point {
	enum point_kind kind;
	bool relative;	 /* line/+N */
	uint64_t number; /* of a line or an offset */
};
