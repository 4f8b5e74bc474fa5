/* Shows code in the notation of the kernel's verifier, and numbered as it does. */
#pragma once

#include "fs/engine/bpf/code.h"

/* Adds a line for each instruction and each comment. They are not yet safe on a terminal. */
void code_list(const struct code *code, GPtrArray *lines);
