/* The texts of the files that report on a probe. Each adds to `text`. */
#pragma once

#include "fs/probe/state/probe.h"

#include <glib.h>

/* Waits on the kernel. `file` is what the probe's path leads to now, or -1 for nothing. */
void report_stats(struct probe *probe, int file, GString *text);

/* The same without asking the kernel or the probed file, so with the reason that was last found. */
void report_last_stats(struct probe *probe, GString *text);

void report_info(struct probe *probe, GString *text);

/* Compiles the probe's programs again. Waits for a change that is under way. */
void report_program(struct probe *probe, GString *text);

/* What whoever has just made the probe should know, as a new string; or NULL. */
char *report_warning(struct probe *probe);
