/* The values that steer a probe, as text. */
#pragma once

#include "fs/probe/probe.h"

enum setting {
	SETTING_ARGS,
	SETTING_FILTER,
	SETTING_SCOPE,
	SETTING_STACK,
	SETTING_ENABLE,
	SETTING_BY,
};

/* Adds the value as a line; nothing for none. */
void setting_show(struct probe *probe, enum setting setting, GString *text);

/* Blank text gives the default. On failure nothing changes. Needs the probe's `changing`. */
bool setting_set(struct probe *probe, enum setting setting, const char *text, GError **error);

/* Whether only the last line of a text counts. */
bool setting_is_one_line(enum setting setting);
