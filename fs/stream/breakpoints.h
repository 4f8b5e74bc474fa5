/*
 * Some sites are also hit when their function is not being called: on each pass of a loop, or when
 * somebody else calls the function that it tail-calls. Such an idle hit gives no event but costs
 * the target a trap, and there can be millions. For a plan that has such sites, this measures what
 * each breakpoint's idle hits cost, and chooses what the overhead guard should take out. Sites that
 * share a record count as one breakpoint.
 */
#pragma once

#include "fs/record/record.h"
#include "resolver/plan/plan.h"

struct breakpoint {
	GArray *sites;		   /* unsigned: their indices in the plan */
	uint64_t hits, unrecorded; /* so far, idle or not */
	uint64_t idle_hits;	   /* since the last measurement */
	double load;		   /* the share of a CPU that those have taken of late */
};

struct breakpoints {
	struct plan *plan;
	struct breakpoint *each;      /* by the site that its records name; the others are empty */
	bool *omitted;		      /* for each site: it has been taken out */
	struct breakpoint *last_idle; /* had the latest hit, which was idle; or NULL */
	uint64_t hit_cost;	      /* in ns; a uprobe's is for the caller to set */
	uint64_t last_time;	      /* of the latest hit */
	uint32_t last_cpu;
	uint64_t measured_at;
	double load, rate; /* of them all: of late, and since the measurement before */
};

bool plan_has_idle_hits(const struct plan *plan);

/* `omitted` is copied, or NULL for none. `recorded_as` is the capture's. */
struct breakpoints *breakpoints_new(struct plan *plan, const bool *omitted,
				    const unsigned *recorded_as);
void breakpoints_free(struct breakpoints *breakpoints);

/* Each sees the records in time order. */
void breakpoints_count_hit(struct breakpoints *breakpoints, const struct record *hit, bool is_idle);
void breakpoints_count_loss(struct breakpoints *breakpoints, const struct record *loss);

/* Takes the kernel's count for each, which also has the hits outside the probe's scope. */
void breakpoints_count_unrecorded(struct breakpoints *breakpoints, const uint64_t *hits);

/* Brings the loads up to date. */
void breakpoints_measure(struct breakpoints *breakpoints, uint64_t now);

/*
 * Chooses what to take out as well, the costliest first, so that at most `load` is left. Returns a
 * new `omitted`.
 */
bool *breakpoints_choose(const struct breakpoints *breakpoints, double load);

/* What is not seen without these sites, or with NULL without any, as a new string. */
char *plan_describe_omitted(const struct plan *plan, const bool *omitted);
