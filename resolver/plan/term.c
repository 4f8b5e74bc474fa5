#include "resolver/plan/term.h"

/* The address of a static takes three steps: the program counter, a distance and their sum. */
#define STATIC_WEIGHT 3

static const struct term *term_new(struct arena *arena, struct term term)
{
	term.arena = arena;
	term.weight = MAX(term.weight, 1);
	if (term.weight > FORMULA_MAX_STEPS)
		term = (struct term){.arena = arena, .text = "it takes too many steps to compute"};
	return arena_copy(arena, &term, sizeof(term));
}

const struct term *term_unknown(struct arena *arena, const char *why)
{
	return term_new(arena, (struct term){.kind = TERM_UNKNOWN, .text = why});
}

const struct term *term_constant(struct arena *arena, uint64_t number)
{
	return term_new(arena, (struct term){.kind = TERM_CONSTANT, .number = number});
}

const struct term *term_static(struct arena *arena, uint64_t link_address)
{
	return term_new(arena, (struct term){.kind = TERM_STATIC,
					     .number = link_address,
					     .weight = STATIC_WEIGHT});
}

const struct term *term_symbol(struct arena *arena, const char *name)
{
	return term_new(arena, (struct term){.kind = TERM_SYMBOL, .text = name});
}

const struct term *term_register(struct arena *arena, const char *name)
{
	if (!name)
		return term_unknown(arena, "it is in a floating-point or vector register");
	return term_new(arena, (struct term){.kind = TERM_REGISTER, .text = name});
}

const struct term *term_load(const struct term *address, unsigned size, bool in_user_memory)
{
	if (address->kind == TERM_UNKNOWN)
		return address;
	return term_new(address->arena, (struct term){.kind = TERM_LOAD,
						      .left = address,
						      .number = size,
						      .in_user_memory = in_user_memory,
						      .weight = address->weight + 1});
}

static bool is_neutral(enum operation operation, uint64_t right)
{
	switch (operation) {
	case OPERATION_ADD:
	case OPERATION_OR:
	case OPERATION_SHIFT_LEFT:
	case OPERATION_SHIFT_RIGHT:
		return right == 0;
	case OPERATION_EXTEND:
		return right >= 64;
	default:
		return false;
	}
}

static const struct term *combine(enum operation operation, const struct term *left,
				  const struct term *right)
{
	return term_new(left->arena, (struct term){.kind = TERM_OPERATION,
						   .operation = operation,
						   .left = left,
						   .right = right,
						   .weight = left->weight + right->weight + 1});
}

/* Keeps sums in the form `base + constant`, the only one that the kernel can dereference. */
const struct term *term_with(enum operation operation, const struct term *left, uint64_t right)
{
	uint64_t result;

	if (left->kind == TERM_UNKNOWN)
		return left;
	if (left->kind == TERM_CONSTANT)
		return operation_apply(operation, left->number, right, &result)
			       ? term_constant(left->arena, result)
			       : term_unknown(left->arena, "it has no value here");
	if (operation == OPERATION_SUBTRACT) {
		operation = OPERATION_ADD;
		right = -right;
	}
	if (operation == OPERATION_ADD) {
		int64_t offset;

		left = term_base(left, &offset);
		right += (uint64_t)offset;
		if (left->kind == TERM_STATIC)
			return term_static(left->arena, left->number + right);
	}
	if (is_neutral(operation, right))
		return left;
	return combine(operation, left, term_constant(left->arena, right));
}

const struct term *term_operate(enum operation operation, const struct term *left,
				const struct term *right)
{
	if (left->kind == TERM_UNKNOWN || right->kind == TERM_UNKNOWN)
		return left->kind == TERM_UNKNOWN ? left : right;
	if (right->kind == TERM_CONSTANT)
		return term_with(operation, left, right->number);
	if (left->kind == TERM_CONSTANT &&
	    (operation == OPERATION_ADD || operation == OPERATION_OR))
		return term_with(operation, right, left->number);
	return combine(operation, left, right);
}

const struct term *term_add(const struct term *term, uint64_t number)
{
	return term_with(OPERATION_ADD, term, number);
}

unsigned term_extension(const struct term *term)
{
	if (term->kind == TERM_OPERATION &&
	    (term->operation == OPERATION_EXTEND || term->operation == OPERATION_EXTEND_SIGNED))
		return term->right->number;
	return 0;
}

const struct term *term_extend(const struct term *term, unsigned bits, bool is_signed)
{
	while (term_extension(term) && term_extension(term) >= bits)
		term = term->left;
	return term_with(is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND, term, bits);
}

const struct term *term_base(const struct term *term, int64_t *offset)
{
	*offset = 0;
	if (term_extension(term) == 64)
		term = term->left;
	if (term->kind != TERM_OPERATION || term->operation != OPERATION_ADD ||
	    term->right->kind != TERM_CONSTANT)
		return term;
	*offset = (int64_t)term->right->number;
	return term->left;
}

bool term_is_register(const struct term *term, const char *name)
{
	return term->kind == TERM_REGISTER && g_strcmp0(term->text, name) == 0;
}

bool term_uses_register(const struct term *term, const char *name)
{
	return term && (term_is_register(term, name) || term_uses_register(term->left, name) ||
			term_uses_register(term->right, name));
}
