/* The values that steer a probe. */
#pragma once

enum setting {
	SETTING_ARGS,
	SETTING_FILTER,
	SETTING_SCOPE,
	SETTING_STACK,
	SETTING_ENABLE,
	SETTING_BY,
	SETTING_VALUE,
	SETTING_SINCE,
	SETTING_MATCH,
	SETTING_FOLLOW,
	SETTING_TOP, /* always blank: each reset of it starts the summaries again */
	SETTINGS,
};
