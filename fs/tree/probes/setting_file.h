/* A setting as a file in a probe's folder. */
#pragma once

#include "fs/probe/settings.h"
#include "fs/tree/core/node.h"

/* The variant is an enum setting. */
extern const struct node_kind setting_kind;
