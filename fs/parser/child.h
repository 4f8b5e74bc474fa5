/* What runs in a parser's process. */
#pragma once

#include "resolver/plan/engine_limits.h"

/* The child's side, with the socket as its standard input. Returns the exit status. */
int parser_main(const struct engine_limits *limits);
