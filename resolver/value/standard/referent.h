/* References to standard types, and Rust's Box, stand for what they refer to. */
#pragma once

#include "resolver/value/location/value.h"

/* C++'s `T &` or Rust's `&T`. The type is resolved, here and below. */
bool type_is_reference(const struct type *type);

bool type_is_box(const struct type *type);

/* Moves a value past its Boxes and such references. False if it is none. */
bool standard_follow(struct value *value);
