/* One event of tracefs: a tracepoint, or kprobes or uprobes that share a format of record. */
#pragma once

#include "fs/engine/compile/slot.h"
#include "resolver/plan/plan.h"

struct kernel_event {
	char *name; /* "GROUP/EVENT" */
	char *filter;
	unsigned id;
	bool exists;
	bool takes_whole_registers;
	unsigned first_site;
	unsigned site_count;
	GArray *sites;	  /* unsigned: those that the kernel has accepted */
	struct slot site; /* tells the sites apart, if there are several */
};
