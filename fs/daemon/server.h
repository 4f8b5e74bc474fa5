/* The daemon's threads, all started at once so that the kernel can be told to ignore them. */
#pragma once

#include "fs/engine/engine.h"
#include "fs/probe/threads/threads.h"
#include "fs/tree/core/tree.h"

struct server;

/* Borrows all three. Sends the process SIGTERM when the kernel ends the session. */
struct server *server_start(struct tree *tree, struct engine *engine,
			    struct probe_threads *probe_threads, GError **error);

/* Finishes the requests that were taken, ends the threads and frees the server. */
void server_stop(struct server *server);
