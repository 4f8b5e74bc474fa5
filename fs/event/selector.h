/* Finds a field by its name once, in the plan, and then its value in each event. */
#pragma once

#include "fs/event/field_value.h"

/* The fields that every event has without `args` naming them. */
enum builtin {
	BUILTIN_TIME,
	BUILTIN_CPU,
	BUILTIN_COMM,
	BUILTIN_TID,
	BUILTIN_FUNCTION,
	BUILTIN_POINT,
	BUILTIN_PROBE,
	BUILTIN_STACK,
	BUILTIN_DURATION,
	BUILTIN_START_STACK,
	BUILTIN_NONE,
};

/* A field as `filter` and `by` name it. */
struct selector {
	enum builtin builtin;
	uint64_t key;
};

/* Refuses a name that no site of the plan or of its start has, with those that exist. */
bool selector_find(const struct plan *plan, const char *name, struct selector *selector,
		   GError **error);

static inline bool selector_is_stack(const struct selector *selector)
{
	return selector->builtin == BUILTIN_STACK || selector->builtin == BUILTIN_START_STACK;
}

static inline bool selector_is_built_in_text(const struct selector *selector)
{
	return selector->builtin == BUILTIN_COMM || selector->builtin == BUILTIN_FUNCTION ||
	       selector->builtin == BUILTIN_POINT || selector_is_stack(selector);
}

void event_select(const struct event *event, const struct selector *selector,
		  struct field_value *value);
