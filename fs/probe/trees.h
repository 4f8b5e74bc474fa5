/* A graph's history as nested text. */
#pragma once

#include "fs/probe/state/probe.h"
#include "fs/probe/state/summary_file.h"

#include <glib.h>

bool probe_is_graph(const struct probe *probe);

/* It asks the kernel what it has missed, which can wait. `text` is empty. */
void trees_print(struct probe *probe, GString *text);

struct text_digest trees_measure(struct probe *probe);
