/* A formula computes a number from the fetches of one hit, when the record is decoded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct formula;

void formula_free(struct formula *formula);

/*
 * `inputs[i]` is the site's fetch i, extended to 64 bits by its own sign. Returns false where there
 * is no value, as after a division by zero. It runs per event, so it allocates nothing.
 */
bool formula_evaluate(const struct formula *formula, const uint64_t *inputs, uint64_t *result);

/* The fetch that the formula hands on unchanged, or -1. The kernel can filter on such a value. */
int formula_as_fetch(const struct formula *formula);

#define FORMULA_MAX_STEPS 128

/* Each takes a left and a right number of 64 bits. */
enum operation {
	OPERATION_ADD,
	OPERATION_SUBTRACT,
	OPERATION_MULTIPLY,
	OPERATION_DIVIDE,
	OPERATION_DIVIDE_SIGNED,
	OPERATION_REMAINDER,
	OPERATION_REMAINDER_SIGNED,
	OPERATION_AND,
	OPERATION_OR,
	OPERATION_XOR,
	OPERATION_SHIFT_LEFT,
	OPERATION_SHIFT_RIGHT,
	OPERATION_SHIFT_RIGHT_SIGNED,
	OPERATION_EQUAL,
	OPERATION_LESS,
	OPERATION_LESS_SIGNED,
	OPERATION_EXTEND, /* these two keep as many low bits as the right number says */
	OPERATION_EXTEND_SIGNED,
	OPERATION_PROVIDED, /* the left number, but no value if the right one is 0 */
};

bool operation_apply(enum operation operation, uint64_t left, uint64_t right, uint64_t *result);

/* A formula is built in postfix order, in at most FORMULA_MAX_STEPS steps. */
enum formula_step_kind {
	FORMULA_CONSTANT,
	FORMULA_FETCH,
	FORMULA_OPERATION,
};

struct formula_step {
	enum formula_step_kind kind;
	uint64_t operand; /* the constant, the fetch's index or the operation */
};

struct formula *formula_new(const struct formula_step *steps, unsigned count);

const struct formula_step *formula_steps(const struct formula *formula, unsigned *count);

/* For steps from elsewhere, of any number: NULL unless it is safe to evaluate them. */
struct formula *formula_checked(const struct formula_step *steps, unsigned count, unsigned fetches);

/* Takes two formulas that give 0 or 1, of which the first may be NULL, and gives 1 where both do.
 */
struct formula *formula_both(struct formula *first, struct formula *second);

/* Takes a formula that gives 0 or 1, and gives the other. */
struct formula *formula_not(struct formula *formula);
