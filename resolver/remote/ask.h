/* The daemon's side of a delegate: a target that only stands for one in another process. */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops remote_ops;
