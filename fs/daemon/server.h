/*
 * The daemon's threads, all started at once so that the kernel can be told to ignore them. One
 * takes FUSE's requests and hands each to a lane, so that slow work never stands in front of a
 * stream.
 */
#pragma once

#include "fs/tree/tree.h"

struct server;

/* Sends the process SIGTERM when the kernel ends the session. */
struct server *server_start(struct tree *tree, GError **error);

/* Finishes the requests that were taken, ends the threads and frees the server. */
void server_stop(struct server *server);
