/*
 * The tree is first copied with each NOT moved down to the comparisons. Then a comparison that
 * passes more events can only make the whole pass more, so one that the program cannot decide, or
 * has no room for, is taken to pass. Each is compiled once on trial, to learn its cost and whether
 * it has just one outcome.
 */
#include "fs/engine/compile/filter/logic.h"

#include "fs/engine/compile/filter/comparison.h"
#include "fs/engine/compile/filter/text.h"

#define LEAST_REACH 32

struct clause {
	enum {
		CLAUSE_NEVER,
		CLAUSE_ALWAYS,
		CLAUSE_COMPARISON,
		CLAUSE_BOTH,
		CLAUSE_EITHER,
	} kind;
	bool is_exact;
	const struct filter *test; /* of a comparison */
	bool is_negated;
	const struct clause *left; /* of the last two */
	const struct clause *right;
};

struct logic {
	const struct event_sites *sites;
	GPtrArray *clauses; /* owns them */
	unsigned reach;
	struct filter_budget left;
	bool needs_less_reach; /* a loop took too much work, so this attempt is void */
};

static const struct clause *keep(struct logic *logic, struct clause clause)
{
	struct clause *kept = g_memdup2(&clause, sizeof(clause));

	g_ptr_array_add(logic->clauses, kept);
	return kept;
}

static struct comparison_code emit_test(struct code *code, const struct logic *logic,
					const struct clause *clause, struct outcomes outcomes)
{
	struct comparison_code comparison = {.code = code, .reach = logic->reach};

	outcomes.unsure = outcomes.yes;
	emit_comparison(&comparison, logic->sites, clause->test,
			clause->is_negated ? outcomes_negated(outcomes) : outcomes);
	return comparison;
}

/* What is no jump has the code's first label as its target, so `label` must be a later one. */
static bool jumps_to(const struct code *code, struct label label)
{
	for (unsigned i = 0; i < code_length(code); i++)
		if (g_array_index(code->instructions, struct code_line, i).target.index ==
		    label.index)
			return true;
	return false;
}

static bool spend(struct logic *logic, unsigned instructions, unsigned repeated)
{
	if (instructions > logic->left.instructions)
		return false;
	if (instructions + repeated > logic->left.work) {
		logic->needs_less_reach = repeated && logic->reach > LEAST_REACH;
		return false;
	}
	logic->left.instructions -= instructions;
	logic->left.work -= instructions + repeated;
	return true;
}

static const struct clause *try_comparison(struct logic *logic, const struct filter *test,
					   bool is_negated)
{
	struct clause clause = {.kind = CLAUSE_COMPARISON, .test = test, .is_negated = is_negated};
	owned(code) trial = code_new();
	struct outcomes outcomes = {.next = code_label(trial)};

	outcomes.yes = code_label(trial);
	outcomes.no = code_label(trial);

	struct comparison_code comparison = emit_test(trial, logic, &clause, outcomes);
	clause.is_exact = !comparison.is_inexact;
	if (!jumps_to(trial, outcomes.yes))
		clause = (struct clause){.kind = CLAUSE_NEVER, .is_exact = true};
	else if (!jumps_to(trial, outcomes.no))
		clause.kind = CLAUSE_ALWAYS;
	else if (!spend(logic, code_length(trial), comparison.repeated))
		clause = (struct clause){.kind = CLAUSE_ALWAYS};
	return keep(logic, clause);
}

/* Whether the one operand gives the result, whatever the other is. */
static bool settles(const struct clause *operand, bool is_both)
{
	return operand->is_exact && operand->kind == (is_both ? CLAUSE_NEVER : CLAUSE_ALWAYS);
}

static struct clause join(const struct clause *left, const struct clause *right, bool is_both)
{
	struct clause joined = {is_both ? CLAUSE_BOTH : CLAUSE_EITHER, .left = left,
				.right = right};

	if (settles(right, is_both))
		return *right;
	if (left->kind == CLAUSE_NEVER || right->kind == CLAUSE_NEVER)
		joined = left->kind == CLAUSE_NEVER ? *right : *left;
	else if (left->kind == CLAUSE_ALWAYS)
		joined = is_both ? *right : *left;
	else if (right->kind == CLAUSE_ALWAYS)
		joined = is_both ? *left : *right;
	joined.is_exact = left->is_exact && right->is_exact;
	return joined;
}

static const struct clause *try_filter(struct logic *logic, const struct filter *filter,
				       bool is_negated)
{
	if (filter->kind == TEST_NOT)
		return try_filter(logic, filter->left, !is_negated);
	if (filter->kind != TEST_AND && filter->kind != TEST_OR)
		return try_comparison(logic, filter, is_negated);

	struct filter_budget before = logic->left;
	bool is_both = (filter->kind == TEST_AND) != is_negated;
	const struct clause *left = try_filter(logic, filter->left, is_negated);
	if (settles(left, is_both) || logic->needs_less_reach)
		return left;

	struct clause joined = join(left, try_filter(logic, filter->right, is_negated), is_both);
	if (joined.kind == CLAUSE_NEVER || joined.kind == CLAUSE_ALWAYS)
		logic->left = before;
	return keep(logic, joined);
}

static void emit_clause(struct code *code, const struct logic *logic, const struct clause *clause,
			struct outcomes outcomes)
{
	if (clause->kind == CLAUSE_COMPARISON) {
		emit_test(code, logic, clause, outcomes);
	} else if (clause->kind == CLAUSE_NEVER || clause->kind == CLAUSE_ALWAYS) {
		emit_outcome(code, clause->kind == CLAUSE_ALWAYS, outcomes);
	} else {
		struct outcomes first = outcomes;

		first.next = code_label(code);
		*(clause->kind == CLAUSE_BOTH ? &first.yes : &first.no) = first.next;
		emit_clause(code, logic, clause->left, first);
		code_place(code, first.next);
		emit_clause(code, logic, clause->right, outcomes);
	}
}

struct filter_coverage emit_logic(struct code *code, const struct filter *filter,
				  const struct event_sites *sites, struct filter_budget budget,
				  struct label rejected)
{
	g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
	struct label passed = code_label(code);
	struct logic logic;
	const struct clause *whole;

	/* Most strings are short, so each loop does a part rather than a few doing all. */
	for (unsigned reach = scratch_string_bytes(code->has_wide_scratch);; reach /= 2) {
		logic = (struct logic){sites, clauses, reach, budget, false};
		whole = try_filter(&logic, filter, false);
		if (!logic.needs_less_reach)
			break;
	}
	emit_clause(code, &logic, whole,
		    (struct outcomes){.yes = passed, .no = rejected, .next = passed});
	code_place(code, passed);
	return (struct filter_coverage){whole->kind != CLAUSE_ALWAYS, whole->is_exact};
}
