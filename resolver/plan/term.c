/* Builds terms in a simple form, and converts between them and formulas. */
#include "resolver/plan/term.h"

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
	return term_new(arena, (struct term){.kind = TERM_STATIC, .number = link_address});
}

const struct term *term_symbol(struct arena *arena, const char *name)
{
	return term_new(arena, (struct term){.kind = TERM_SYMBOL, .text = name});
}

const struct term *term_field(struct arena *arena, const char *name)
{
	return term_new(arena, (struct term){.kind = TERM_FIELD, .text = name});
}

const struct term *term_field_size(struct arena *arena, const char *name)
{
	return term_new(arena, (struct term){.kind = TERM_FIELD_SIZE, .text = name});
}

const struct term *term_hit(struct arena *arena, enum hit_fact fact)
{
	return term_new(arena, (struct term){.kind = TERM_HIT, .number = fact});
}

const struct term *term_saved(struct arena *arena, unsigned index)
{
	return term_new(arena, (struct term){.kind = TERM_SAVED, .number = index});
}

const struct term *term_comm(struct arena *arena)
{
	return term_new(arena, (struct term){.kind = TERM_COMM});
}

const struct term *term_register(struct arena *arena, int number)
{
	if (number == NO_REGISTER)
		return term_unknown(arena, "it is in a floating-point or vector register");
	return term_new(arena, (struct term){.kind = TERM_REGISTER, .number = number});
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

/* Keeps sums in the form `base + constant`, so that two addresses are easy to compare. */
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
	if (term->kind == TERM_OPERATION && term->right->kind == TERM_CONSTANT &&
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

bool term_is_register(const struct term *term, uint64_t number)
{
	return term->kind == TERM_REGISTER && term->number == number;
}

bool term_uses_register(const struct term *term, uint64_t number)
{
	return term && (term_is_register(term, number) || term_uses_register(term->left, number) ||
			term_uses_register(term->right, number));
}

bool term_uses_fact(const struct term *term, enum hit_fact fact)
{
	return term && ((term->kind == TERM_HIT && term->number == fact) ||
			term_uses_fact(term->left, fact) || term_uses_fact(term->right, fact));
}

static struct formula_step last_step(const struct term *term, struct site *site)
{
	switch (term->kind) {
	case TERM_REGISTER:
		return (struct formula_step){FORMULA_REGISTER, term->number};
	case TERM_STATIC:
		return (struct formula_step){FORMULA_STATIC, term->number};
	case TERM_SYMBOL:
		return (struct formula_step){FORMULA_SYMBOL, site_intern(site, term->text)};
	case TERM_FIELD:
		return (struct formula_step){FORMULA_FIELD, site_intern(site, term->text)};
	case TERM_FIELD_SIZE:
		return (struct formula_step){FORMULA_FIELD_SIZE, site_intern(site, term->text)};
	case TERM_HIT:
		return (struct formula_step){FORMULA_HIT, term->number};
	case TERM_SAVED:
		return (struct formula_step){FORMULA_SAVED, term->number};
	case TERM_COMM:
		return (struct formula_step){FORMULA_COMM, 0};
	case TERM_LOAD:
		return (struct formula_step){
			term->in_user_memory ? FORMULA_USER_LOAD : FORMULA_LOAD, term->number};
	case TERM_OPERATION:
		return (struct formula_step){FORMULA_OPERATION, term->operation};
	default:
		return (struct formula_step){FORMULA_CONSTANT, term->number};
	}
}

/* Returns the end of what it wrote. */
static struct formula_step *write_steps(struct formula_step *next, const struct term *term,
					struct site *site)
{
	if (!term)
		return next;
	next = write_steps(write_steps(next, term->left, site), term->right, site);
	*next = last_step(term, site);
	return next + 1;
}

struct formula *term_to_formula(const struct term *term, struct site *site)
{
	struct formula_step steps[FORMULA_MAX_STEPS];

	if (term->kind == TERM_UNKNOWN)
		return NULL;
	return formula_new(steps, write_steps(steps, term, site) - steps);
}

/* Reads back from `*end`, and leaves it at the first step of the term. */
static const struct term *read_steps(struct arena *arena, const struct formula_step **end,
				     const struct site *site)
{
	static const enum term_kind kinds[] = {
		[FORMULA_CONSTANT] = TERM_CONSTANT,   [FORMULA_REGISTER] = TERM_REGISTER,
		[FORMULA_STATIC] = TERM_STATIC,	      [FORMULA_SYMBOL] = TERM_SYMBOL,
		[FORMULA_FIELD] = TERM_FIELD,	      [FORMULA_COMM] = TERM_COMM,
		[FORMULA_LOAD] = TERM_LOAD,	      [FORMULA_USER_LOAD] = TERM_LOAD,
		[FORMULA_OPERATION] = TERM_OPERATION, [FORMULA_HIT] = TERM_HIT,
		[FORMULA_SAVED] = TERM_SAVED,	      [FORMULA_FIELD_SIZE] = TERM_FIELD_SIZE,
	};
	const struct formula_step *step = --*end;
	struct term term = {.arena = arena,
			    .kind = kinds[step->kind],
			    .in_user_memory = step->kind == FORMULA_USER_LOAD,
			    .weight = 1,
			    .number = step->operand};

	if (term.kind == TERM_SYMBOL || term.kind == TERM_FIELD || term.kind == TERM_FIELD_SIZE)
		term.text = site->names->pdata[step->operand];
	if (term.kind == TERM_OPERATION) {
		term.operation = step->operand;
		term.right = read_steps(arena, end, site);
		term.weight += term.right->weight;
	}
	if (term.kind == TERM_OPERATION || term.kind == TERM_LOAD) {
		term.left = read_steps(arena, end, site);
		term.weight += term.left->weight;
	}
	return arena_copy(arena, &term, sizeof(term));
}

const struct term *term_of_formula(struct arena *arena, const struct formula *formula,
				   const struct site *site)
{
	unsigned count;
	const struct formula_step *end = formula_steps(formula, &count);

	end += count;
	return read_steps(arena, &end, site);
}
