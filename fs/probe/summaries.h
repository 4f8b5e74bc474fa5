/* A probe's summary as text. Each call takes in all that has been counted so far. */
#pragma once

#include "fs/probe/state/probe.h"
#include "fs/probe/state/summary_file.h"

#include <glib.h>

/* Refuses a file to which the settings give no meaning. */
bool summaries_have(struct probe *probe, enum summary_file file, GError **error);

/* These two ask the kernel what it has missed, which can wait. The second needs `changing`. */
void summaries_print(struct probe *probe, enum summary_file file, GString *text);
void summaries_restart(struct probe *probe);

struct text_digest summaries_measure(struct probe *probe, enum summary_file file);
