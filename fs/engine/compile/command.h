/* The text that defines a site in kprobe_events or uprobe_events. */
#pragma once

#include "fs/engine/compile/kernel_event.h"
#include "fs/engine/compile/lower.h"

/* The names of the fetches that a command may add to the site's own. */
#define COMMAND_COMM "who"
#define COMMAND_SITE "site"
#define COMMAND_CALLER "caller"
#define COMMAND_TRUNCATION_MARKER "fence"

/* How a command, and so a kernel filter, names a fetch. */
char *command_fetch_name(const struct plan *plan, const struct lowered_site *site, unsigned fetch);

/* How many of the site's own fetches are strings. */
size_t command_strings(const struct lowered_site *site);

/*
 * Many more sites can share an event if each register is recorded whole, and cut to size when it is
 * read. A filter needs the true types.
 */
bool command_takes_whole_registers(const struct plan *plan, const char *filter);

/* Equal for the sites that can share an event. */
char *command_signature(const struct plan *plan, const struct lowered_site *site,
			const char *filter, bool with_callers);

/* Adds the site `index` of the plan to the event. */
char *command_text(const struct lowered_plan *lowered, const struct kernel_event *event,
		   unsigned index, bool with_callers);
