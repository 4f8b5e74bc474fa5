/*
 * The kernel logs a warning, which some machines make a panic, if a process is killed while it
 * makes a trace instance. So the daemon has its supervisor make them, which does not die with it.
 */
#pragma once

#include "fs/probe/tracefs.h"

#include <sys/types.h>

/* Also the name by which its hits are left out, where its pid cannot be known. */
#define SUPERVISOR_COMM "probefs-guard"

struct proxy {
	pid_t pid;
	int socket;  /* of the kind SOCK_SEQPACKET */
	GMutex lock; /* held from a request to its answer */
};

/* Makes the folder `path` in tracefs; by itself if the proxy has gone. Sets errno on failure. */
bool proxy_make_folder(struct proxy *proxy, const struct tracefs *tracefs, const char *path);

/* The other end: serves one request. */
void proxy_serve(int socket, const struct tracefs *tracefs);
