#include "resolver/plan/timer.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define NS_PER_SECOND 1000000000
#define NS_PER_MS 1000000
#define LONGEST_DAYS 365
#define LONGEST_PERIOD (LONGEST_DAYS * 24.0 * 3600 * NS_PER_SECOND)

/* A sample with stacks takes several microseconds, with interrupts off. */
#define HIGHEST_RATE 10000
#define HIGHEST_INTERVAL_RATE (NS_PER_SECOND / NS_PER_MS)

#define KERNEL_LIMIT "perf_event_max_sample_rate"
#define FORMS "write a rate such as 99hz, or an interval such as 1s or 250ms"

/* The length of the digits, with or without a fraction, that the name starts with. */
static size_t number_length(const char *name)
{
	size_t whole = strspn(name, G_CSET_DIGITS);
	size_t fraction = whole && name[whole] == '.' ? strspn(name + whole + 1, G_CSET_DIGITS) : 0;

	return whole + (fraction ? fraction + 1 : 0);
}

bool timer_parse(const char *name, struct timer *timer, GError **error)
{
	size_t length = number_length(name);
	const char *unit = name + length;
	bool is_rate = g_ascii_strcasecmp(unit, "hz") == 0;
	bool is_in_ms = g_ascii_strcasecmp(unit, "ms") == 0;

	if (!length)
		return refuse(error, ENOENT, "a timer's name starts with a number; " FORMS);
	if (!is_rate && !is_in_ms && g_ascii_strcasecmp(unit, "s") != 0)
		return refuse(error, EINVAL, "at column %zu: the unit must be hz, s or ms; " FORMS,
			      length + 1);

	double number = g_ascii_strtod(name, NULL);
	if (number == 0)
		return refuse(error, EINVAL, "a timer's number cannot be 0; " FORMS);

	double period =
		is_rate ? NS_PER_SECOND / number : number * (is_in_ms ? NS_PER_MS : NS_PER_SECOND);
	if (period > LONGEST_PERIOD)
		return refuse(error, ERANGE, "%s is less often than once in %d days; " FORMS, name,
			      LONGEST_DAYS);
	*timer = (struct timer){(uint64_t)MAX(period + 0.5, 1), !is_rate};
	return true;
}

/* The period has been rounded to the nearest nanosecond, which must not add to the rate. */
uint64_t timer_rate(const struct timer *timer)
{
	return UINT64_C(2) * NS_PER_SECOND / (2 * timer->period + 1) + 1;
}

static uint64_t kernel_limit(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/" KERNEL_LIMIT, &text, NULL, NULL)
		       ? g_ascii_strtoull(text, NULL, 10)
		       : UINT64_MAX;
}

/* Without high-resolution timers, that of the kernel's tick. */
static uint64_t shortest_period(void)
{
	struct timespec resolution = {0};

	clock_getres(CLOCK_MONOTONIC, &resolution);
	return resolution.tv_nsec;
}

/* The kernel divides its limit among its ticks, and samples do not fall evenly into those. */
bool timer_check(const struct timer *timer, GError **error)
{
	uint64_t rate = timer_rate(timer);
	uint64_t limit = kernel_limit();
	uint64_t highest = MIN(limit / 2, HIGHEST_RATE);

	if (timer->is_interval && rate > HIGHEST_INTERVAL_RATE)
		return refuse(error, EPERM,
			      "the kernel cannot keep so short an interval; write 1ms or more, or "
			      "a rate of up to %" PRIu64 "hz",
			      highest);
	if (rate > HIGHEST_RATE)
		return refuse(error, EPERM,
			      "so many interrupts would slow the whole machine; write a rate of up "
			      "to %" PRIu64 "hz",
			      highest);
	if (timer->period < shortest_period())
		return refuse(
			error, EOPNOTSUPP,
			"this kernel has no high-resolution timers; write a rate of up to %" PRIu64
			"hz, or a longer interval",
			NS_PER_SECOND / shortest_period());
	return rate <= highest ||
	       refuse(error, EPERM,
		      "the kernel can throttle a timer that fires more than %" PRIu64
		      " times a second, which is half of kernel." KERNEL_LIMIT
		      "; take a slower one, or raise that with sysctl",
		      highest);
}
