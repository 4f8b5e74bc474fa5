/* What a calling convention needs to know of a type. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/type/type.h"

/* Describes a type as a calling convention wants to know it. */
void shape_of(struct shape *shape, struct type type, const struct arch *arch);
