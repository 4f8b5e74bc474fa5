/* What a child gives up before it takes its first question. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum duty {
	DUTY_PROGRAMS, /* reads files */
	DUTY_STACKS,   /* and the kernel's addresses in them */
	DUTY_KERNEL,   /* and the kernel's memory, so it must be given no program */
	DUTY_DOWNLOAD, /* reads no program; uses the network, and writes libdebuginfod's cache */
};

/* Refuses a kernel on which a parser could not be confined. */
bool rights_can_be_dropped(GError **error);

/* For good. The process must have one thread, and must end if this fails. */
bool rights_drop(enum duty duty);
