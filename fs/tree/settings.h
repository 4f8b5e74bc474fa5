/* The files that steer a probe. */
#pragma once

#include "fs/tree/probe.h"

enum setting {
	SETTING_ARGS,
	SETTING_FILTER,
	SETTING_SCOPE,
	SETTING_STACK,
	SETTING_ENABLE,
	SETTING_BY,
};

/*
 * Adds a write to what was `written` before through the same open file, and applies the whole. On
 * failure neither changes.
 */
bool setting_write(struct probe *probe, enum setting setting, GString *written, const char *bytes,
		   size_t size, GError **error);

/* The current value, as a line; empty for none. */
GString *setting_read(struct probe *probe, enum setting setting);
