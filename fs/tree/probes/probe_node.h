/* From a path to an installed probe, and what all the nodes of probes have in common. */
#pragma once

#include "fs/tree/core/node.h"

/*
 * Installs the probe `name` of a function's folder, line/ or offset/, and returns a reference. It
 * has no node yet.
 */
struct probe *install_probe_in(struct node *folder, const char *name, GError **error);

/* The text of `stats`, for a probe's own node. */
void describe_stats(const struct node *probe_node, GString *text);

/* `remove` for a probe's own node; and for the files in it, which `rm -r` must get past. */
bool remove_probe_node(struct node *node, GError **error);
bool remove_nothing(struct node *node, GError **error);
