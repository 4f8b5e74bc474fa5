/* The daemon's side of a delegate: a target that only stands for one in another process. */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops remote_ops;

/* Has the resolver that takes hurried questions drop its targets. */
void remote_forget_stacks(const struct resolver_options *options);
