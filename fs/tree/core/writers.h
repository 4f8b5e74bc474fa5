/*
 * FUSE reports each close of a descriptor, but says which was the last only after `close` has
 * returned. To know in time, this looks in /proc for others who have the file open for writing.
 */
#pragma once

#include "fs/tree/core/node.h"

/*
 * False if no process has; true also if that cannot be told. The two threads are the likeliest, and
 * every close of the file must be held up meanwhile. Needs no lock, and sends the mount no request.
 */
bool writers_remain(const struct node *file, pid_t opener, pid_t closer);
