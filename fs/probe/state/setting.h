/* The values that steer a probe. */
#pragma once

enum setting {
	SETTING_ARGS,
	SETTING_FILTER,
	SETTING_SCOPE,
	SETTING_STACK,
	SETTING_ENABLE,
	SETTING_BY,
	SETTINGS,
};
