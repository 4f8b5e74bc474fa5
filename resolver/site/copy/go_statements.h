/* Go's function table gives each instruction a line, but not whether a statement starts there. */
#pragma once

#include "resolver/site/copy/outer_function.h"

/* Leaves `is_statement` set only in the rows that do some of their line's work. Needs a flow. */
void go_infer_statements(struct outer_function *outer);
