/* Any bytes as a program's call frame information and as its code. */
#pragma once

#include <stddef.h>

/* The first byte chooses the machine. A tilde stands for a zero, which an example cannot hold. */
void feed_unwind(const char *text, size_t size);
