/* What the nodes of one mount share. */
#pragma once

#include "fs/parser/pool.h"
#include "fs/probe/probe_set.h"
#include "fs/system/lock.h"

#include <fuse_lowlevel.h>
#include <semaphore.h>

/* Beyond this many nodes, the kernel is asked to forget the oldest, in rounds of so many. */
#define MOST_NODES 20000
#define EVICTIONS_PER_ROUND 4000

struct tree {
	/* These never change. */
	bool explains;
	struct parser_pool *parsers;
	struct resolver *resolver;
	struct probe_set *probes;
	struct fuse_session *session;
	char *mount_point;
	struct node *root;
	struct timespec mounted;

	sem_t eviction_rounds; /* that are due */
	_Atomic bool stops_evicting;

	/* Guards the rest, and the nodes and handles. No probe is called under it. */
	struct lock lock;
	GQueue nodes;	    /* all but the root, least recently used first */
	unsigned overflow;  /* nodes that were made when there were too many */
	GTree *probe_nodes; /* references to the installed probes' own nodes, by number */
	GQueue handles;	    /* of open files and folders */
	struct dir_cache *dir_cache;
	GHashTable *told; /* of errors_tell: a thread and what it has been told */
	GQueue errors;	  /* lines, oldest first */
};
