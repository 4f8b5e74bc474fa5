/*
 * The targets that have code: the kernel, a module or a program. This loads their images, and
 * passes each question to the file that answers it.
 */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops function_ops;
