/* Compiles the kernel's description of an event's records into slots. */
#pragma once

#include "fs/probe/definition.h"

/* The names of the fetches that every definition may add to the site's own. */
#define DEFINITION_SITE "site"
#define DEFINITION_CALLER "caller"
#define DEFINITION_FENCE "fence"

/* Fills in the event's id and the layouts of `sites`, the indices of its installed sites. */
bool layout_compile(struct definition *definition, struct kernel_event *event, const GArray *sites,
		    GError **error);
