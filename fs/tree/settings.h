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

/* What has been written to a setting through one open file. */
struct draft {
	struct probe *probe;
	enum setting setting;
	GString *text;
	bool was_refused; /* the latest write */
};

/* With O_APPEND among `open_flags` it starts from the current value. Borrows the probe. */
struct draft *draft_new(struct probe *probe, enum setting setting, int open_flags);
void draft_free(struct draft *draft);

/* Adds a write to the draft, and applies the whole. On failure neither changes. */
bool draft_write(struct draft *draft, const char *bytes, size_t size, GError **error);
