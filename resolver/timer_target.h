/* The timers, as a target whose functions are their names. */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops timer_ops;
