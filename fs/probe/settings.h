/* A probe's settings, as text. */
#pragma once

#include "fs/probe/state/probe.h"
#include "fs/probe/state/setting.h"

#include <glib.h>

/* Adds the value as a line; nothing for none. */
void setting_show(struct probe *probe, enum setting setting, GString *text);

/* Blank text gives the default. On failure nothing changes. Needs the probe's `changing`. */
bool setting_set(struct probe *probe, enum setting setting, const char *text, GError **error);

/* Whether only the last line of a text counts. */
bool setting_is_one_line(enum setting setting);
