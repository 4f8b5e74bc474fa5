/*
 * For a plan that has idle hits, which cost the target a trap and give no event: measures what
 * those of each breakpoint cost, and chooses what the overhead guard should take out.
 */
#pragma once

#include "resolver/plan/plan.h"

struct breakpoint {
	GArray *sites;	    /* unsigned: their indices in the plan */
	uint64_t idle_hits; /* as of the last measurement */
	double load;	    /* the share of a CPU that those have taken of late */
};

struct breakpoints {
	struct plan *plan;
	struct breakpoint *each; /* by its first site; the others are empty */
	bool *omitted;		 /* for each site: it has been taken out */
	uint64_t measured_at;	 /* when the counts were about to be read */
	double load, rate;	 /* of them all: of late, and since the measurement before */
};

/* Counts that were read at some moment from `begun` to `ended`. Times and the cost are in ns. */
struct idle_reading {
	const uint64_t *hits; /* so far, by each breakpoint's first site */
	uint64_t hit_cost;
	uint64_t begun;
	uint64_t ended;
};

/* `omitted` is copied, or NULL for none. `first_sites` gives each site's breakpoint. */
struct breakpoints *breakpoints_new(struct plan *plan, const bool *omitted,
				    const unsigned *first_sites, uint64_t now);
void breakpoints_free(struct breakpoints *breakpoints);
DEFINE_OWNED(breakpoints, breakpoints_free)

/* Brings the loads up to date. */
void breakpoints_measure(struct breakpoints *breakpoints, const struct idle_reading *reading);

/*
 * Chooses what to take out as well, the costliest first, so that at most `load` is left. Returns a
 * new `omitted`.
 */
bool *breakpoints_choose(const struct breakpoints *breakpoints, double load);

/* What is not seen without these sites, or with NULL without any, as a new string. */
char *plan_describe_omitted(const struct plan *plan, const bool *omitted);
