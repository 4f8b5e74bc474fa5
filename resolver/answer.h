/* The parsing side of a delegate (remote/delegate.h): turns a question's bytes into an answer's. */
#pragma once

#include "resolver/resolver.h"

/* `file` and `root` are this process's copies of the question's, and stay the caller's. */
GBytes *resolver_answer(struct resolver *resolver, GBytes *question, int file, int root);
