/* Builds and checks formulas, and defines what their operations mean. */
#include "resolver/plan/formula.h"

#include <glib.h>
#include <string.h>

/* formula_both joins a few at most, and each is evaluated for every hit. */
#define MOST_JOINED_STEPS (8 * FORMULA_MAX_STEPS)

struct formula {
	unsigned count;
	struct formula_step steps[];
};

static struct formula *with_steps(const struct formula_step *steps, unsigned count)
{
	struct formula *formula = g_malloc(sizeof(*formula) + count * sizeof(*steps));

	formula->count = count;
	memcpy(formula->steps, steps, count * sizeof(*steps));
	return formula;
}

struct formula *formula_new(const struct formula_step *steps, unsigned count)
{
	g_assert(count > 0 && count <= FORMULA_MAX_STEPS);
	return with_steps(steps, count);
}

const struct formula_step *formula_steps(const struct formula *formula, unsigned *count)
{
	*count = formula->count;
	return formula->steps;
}

bool formula_has_step(const struct formula *formula, enum formula_step_kind kind)
{
	for (unsigned i = 0; formula && i < formula->count; i++)
		if (formula->steps[i].kind == kind)
			return true;
	return false;
}

bool formula_uses_fact(const struct formula *formula, enum hit_fact fact)
{
	for (unsigned i = 0; formula && i < formula->count; i++)
		if (formula->steps[i].kind == FORMULA_HIT && formula->steps[i].operand == fact)
			return true;
	return false;
}

struct formula *formula_copy(const struct formula *formula)
{
	return formula ? with_steps(formula->steps, formula->count) : NULL;
}

static bool is_load(const struct formula_step *step)
{
	return step->kind == FORMULA_LOAD || step->kind == FORMULA_USER_LOAD;
}

static bool step_is_sound(const struct formula_step *step)
{
	uint64_t operand = step->operand;

	if (is_load(step))
		return operand == 1 || operand == 2 || operand == 4 || operand == 8;
	if (step->kind == FORMULA_OPERATION)
		return operand <= OPERATION_PROVIDED;
	if (step->kind == FORMULA_HIT)
		return operand <= HIT_FACT_TASK;
	return step->kind <= FORMULA_COMM;
}

struct formula *formula_checked(const struct formula_step *steps, unsigned count)
{
	int depth = 0;

	for (unsigned i = 0; i < count; i++) {
		depth += steps[i].kind == FORMULA_OPERATION ? -1 : !is_load(&steps[i]);
		if (depth < 1 || depth > FORMULA_MAX_STEPS || !step_is_sound(&steps[i]))
			return NULL;
	}
	return depth == 1 && count <= MOST_JOINED_STEPS ? with_steps(steps, count) : NULL;
}

/* The result may be long, but needs only one more number kept than the second does. */
static struct formula *join(struct formula *first, struct formula *second, enum operation operation)
{
	unsigned count = first->count + second->count + 1;

	first = g_realloc(first, sizeof(*first) + count * sizeof(*first->steps));
	memcpy(first->steps + first->count, second->steps, second->count * sizeof(*first->steps));
	first->steps[count - 1] = (struct formula_step){FORMULA_OPERATION, operation};
	first->count = count;
	formula_free(second);
	return first;
}

struct formula *formula_both(struct formula *first, struct formula *second)
{
	return first ? join(first, second, OPERATION_AND) : second;
}

struct formula *formula_not(struct formula *formula)
{
	return join(formula, with_steps(&(struct formula_step){FORMULA_CONSTANT, 0}, 1),
		    OPERATION_EQUAL);
}

void formula_free(struct formula *formula)
{
	g_free(formula);
}

static uint64_t shift_right_signed(uint64_t value, uint64_t count)
{
	return (uint64_t)((int64_t)value >> MIN(count, 63));
}

static uint64_t extend(uint64_t value, uint64_t bits, bool is_signed)
{
	if (bits == 0 || bits >= 64)
		return bits ? value : 0;
	value <<= 64 - bits;
	return is_signed ? shift_right_signed(value, 64 - bits) : value >> (64 - bits);
}

static bool divide(enum operation operation, uint64_t left, uint64_t right, uint64_t *result)
{
	if (!right)
		return false;
	if (operation == OPERATION_DIVIDE)
		*result = left / right;
	else if (operation == OPERATION_REMAINDER)
		*result = left % right;
	else if (right == UINT64_MAX) /* INT64_MIN / -1 traps */
		*result = operation == OPERATION_DIVIDE_SIGNED ? -left : 0;
	else if (operation == OPERATION_DIVIDE_SIGNED)
		*result = (uint64_t)((int64_t)left / (int64_t)right);
	else
		*result = (uint64_t)((int64_t)left % (int64_t)right);
	return true;
}

static uint64_t compute(enum operation operation, uint64_t left, uint64_t right)
{
	switch (operation) {
	case OPERATION_ADD:
		return left + right;
	case OPERATION_SUBTRACT:
		return left - right;
	case OPERATION_MULTIPLY:
		return left * right;
	case OPERATION_AND:
		return left & right;
	case OPERATION_OR:
		return left | right;
	case OPERATION_XOR:
		return left ^ right;
	case OPERATION_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case OPERATION_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	case OPERATION_SHIFT_RIGHT_SIGNED:
		return shift_right_signed(left, right);
	case OPERATION_REVERSE_BYTES:
		return compute(OPERATION_SHIFT_RIGHT, GUINT64_SWAP_LE_BE(left), right);
	case OPERATION_EQUAL:
		return left == right;
	case OPERATION_LESS:
		return left < right;
	case OPERATION_LESS_SIGNED:
		return (int64_t)left < (int64_t)right;
	case OPERATION_MINIMUM:
		return MIN(left, right);
	default:
		return extend(left, right, operation == OPERATION_EXTEND_SIGNED);
	}
}

bool operation_apply(enum operation operation, uint64_t left, uint64_t right, uint64_t *result)
{
	switch (operation) {
	case OPERATION_DIVIDE:
	case OPERATION_DIVIDE_SIGNED:
	case OPERATION_REMAINDER:
	case OPERATION_REMAINDER_SIGNED:
		return divide(operation, left, right, result);
	case OPERATION_BELOW:
		*result = left;
		return left < right;
	case OPERATION_PROVIDED:
		*result = left;
		return right != 0;
	default:
		*result = compute(operation, left, right);
		return true;
	}
}
