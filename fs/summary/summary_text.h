/* The contents of the files that show a summary. */
#pragma once

#include "fs/summary/summary.h"

void summary_print_top(const struct summary *summary, GString *text);
void summary_print_histogram(const struct summary *summary, GString *text);
void summary_print_table(const struct summary *summary, GString *text);
void summary_print_json(const struct summary *summary, GString *text);

/* The lines of `rate` for the interval that is being kept, which ends at `time`. */
void summary_print_interval(const struct summary *summary, uint64_t time, GString *text);
