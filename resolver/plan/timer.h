/* When a timer fires, as its name says. */
#pragma once

#include "resolver/common/refusal.h"

#include <stdint.h>

struct timer {
	uint64_t period;  /* in ns */
	bool is_interval; /* once a period on the whole machine, rather than on each busy CPU */
};

/* Takes a name such as 99hz, 1s or 250ms. */
bool timer_parse(const char *name, struct timer *timer, GError **error);

/* How often it fires on one CPU in a second, rounded up. */
uint64_t timer_rate(const struct timer *timer);

/* Refuses a timer that would harm the machine, or that the kernel would throttle just now. */
bool timer_check(const struct timer *timer, GError **error);
