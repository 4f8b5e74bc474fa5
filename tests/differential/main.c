/*
 * Compares compiled code, run by the kernel, with the definition of what it means. It needs root.
 *
 *   differential formulas|filters|counts FIRST COUNT
 *
 * Each trial has its own seed, from FIRST on, so one that fails can be run alone.
 */
#include "tests/differential/checks.h"

static unsigned seed;
static bool is_finished;

static void name_the_seed(void)
{
	if (!is_finished)
		g_printerr("the seed was %u\n", seed);
}

int main(int count, char **arguments)
{
	if (count != 4 ||
	    !g_strv_contains((const char *[]){"formulas", "filters", "counts", NULL}, arguments[1]))
		give_up("usage: differential formulas|filters|counts FIRST COUNT");

	owned(rig) rig = rig_new();
	void (*check)(const struct rig *, struct tally *) =
		strcmp(arguments[1], "filters") == 0  ? check_filter
		: strcmp(arguments[1], "counts") == 0 ? check_counts
						      : check_formulas;
	unsigned first = strtoul(arguments[2], NULL, 10), trials = strtoul(arguments[3], NULL, 10);
	struct tally tally = {0};

	atexit(name_the_seed);
	for (seed = first; seed - first < trials; seed++) {
		g_random_set_seed(seed);
		check(rig, &tally);
	}
	is_finished = true;
	g_print("%u %u\n", tally.yes, tally.no);
	return 0;
}
