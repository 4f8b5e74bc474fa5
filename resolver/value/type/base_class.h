/* Where a C++ class has one of its bases. */
#pragma once

#include "resolver/value/type/type.h"

struct base_place {
	unsigned count; /* how often the class has that base; 0 if they are unrelated */
	bool is_virtual;
	uint64_t offset;
};

struct base_place base_class_place(struct type derived, struct type base);
