/*
 * A formula computes in 64 bits. So each operand is extended as its type says, and each result is
 * cut to the type that C gives it. Signed numbers wrap. What else C leaves undefined has no value:
 * a division by zero, and a shift by the type's width or more.
 */
#include "resolver/value/bind/arithmetic.h"

#include "resolver/value/standard/standard_access.h"
#include "resolver/value/type/base_class.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/named_type.h"
#include "resolver/value/type/type_text.h"

#define INT_SIZE 4

void value_settle(struct value *value)
{
	value->type = type_complete(value->type);
	if (value->type.is_reference)
		*value = value_element(value, 0);
}

void value_add_guards(struct value *value, const struct guard *guards)
{
	for (; guards; guards = guards->next) {
		struct guard guard = *guards;

		guard.next = value->guards;
		value->guards = arena_copy(value_arena(value), &guard, sizeof(guard));
	}
}

static bool is_pointer(const struct value *value)
{
	return value->type.kind == TYPE_POINTER && !value->is_raw;
}

static bool is_scalar(const struct type *type)
{
	return (type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL || type->kind == TYPE_ENUM ||
		type->kind == TYPE_POINTER) &&
	       type->size && type->size <= sizeof(uint64_t);
}

static bool refuse_type(const struct value *value, const char *problem, GError **error)
{
	g_autofree char *name = type_text(&value->type, "");

	return refuse(error, EINVAL, "`%s` %s", name, problem);
}

static const struct term *cut_to(const struct term *number, const struct type *type)
{
	return term_extend(number, 8 * type->size, type->is_signed);
}

static const struct term *number_of(const struct value *value)
{
	const struct term *number = value_read(value);

	/* Past the lowest bit, a bool that was computed may hold anything. */
	if (value->type.kind == TYPE_BOOL)
		number = term_extend(number, 1, false);
	else
		number = term_extend(number, value->bit_size ?: 8 * value->type.size,
				     value->type.is_signed);
	if (value->maybe_error && value->guards)
		return term_operate(
			OPERATION_PROVIDED, number,
			term_with(OPERATION_LESS, value->maybe_error, (uint64_t)-MOST_ERRNO));
	return number;
}

static void set_result(struct value *value, struct type type, const struct term *number)
{
	struct type resolved = type_resolve(type);

	*value = (struct value){.type = type,
				.location = location_of_term(cut_to(number, &resolved)),
				.guards = value->guards};
}

static void set_address(const struct pc_context *context, struct value *value, struct type target)
{
	const struct term *address = value_address(value, &(bool){false});

	set_result(value, type_pointer_to(address->arena, target, context->arch->word_size),
		   address);
}

bool value_as_address(const struct pc_context *context, struct value *value, GError **error)
{
	value_settle(value);
	standard_unwrap(value);
	if (value->type.kind == TYPE_ARRAY)
		set_address(context, value, type_next(&value->type));
	return is_scalar(&value->type) ||
	       refuse_type(value,
			   value->type.kind == TYPE_STRUCT
				   ? "is neither an integer nor a pointer; name a member, or use &"
				   : "is neither a pointer nor an integer of up to 64 bits; record "
				     "it in a field of its own",
			   error);
}

bool value_integer(const struct value *value, const struct term **number, GError **error)
{
	struct value settled = *value;

	value_settle(&settled);
	*number = number_of(&settled);
	return (is_scalar(&settled.type) && !is_pointer(&settled)) ||
	       refuse_type(&settled, "is not an integer; name one, or cast it", error);
}

static const struct term *scaled(const struct term *count, uint64_t size)
{
	return size == 1 ? count : term_with(OPERATION_MULTIPLY, count, size);
}

struct value value_element_at(const struct value *value, const struct term *index)
{
	struct value element = value_element(value, 0);
	bool in_user_memory;
	const struct term *first = value_address(&element, &in_user_memory);

	element.location = location_in_memory(
		term_operate(OPERATION_ADD, first, scaled(index, element.type.size)),
		in_user_memory);
	element.bit_offset = 0;
	return element;
}

struct value value_literal(const struct pc_context *context, struct arena *arena, uint64_t number,
			   const struct literal *literal)
{
	const unsigned sizes[] = {INT_SIZE, context->arch->word_size, sizeof(uint64_t)};
	struct value value = {.type = type_c_integer(sizeof(uint64_t), false),
			      .location = location_of_term(term_constant(arena, number))};

	for (unsigned i = literal->longs; i < G_N_ELEMENTS(sizes); i++) {
		uint64_t most = UINT64_MAX >> (64 - 8 * sizes[i]);
		bool is_signed = !literal->is_unsigned && number <= most / 2;

		if (is_signed ||
		    (number <= most && (literal->is_unsigned || !literal->is_decimal))) {
			value.type = type_c_integer(sizes[i], is_signed);
			break;
		}
	}
	return value;
}

static const struct term *is_zero(const struct term *number)
{
	return term_with(OPERATION_EQUAL, number, 0);
}

/* In C++, a cast between a class and its base moves any pointer but a null one. */
static bool adjust_to_class(const struct type *from, const struct type *to,
			    const struct term **pointer, GError **error)
{
	if (from->kind != TYPE_POINTER || to->kind != TYPE_POINTER)
		return true;

	struct base_place up = base_class_place(type_next(from), type_next(to));
	struct base_place place = up.count ? up : base_class_place(type_next(to), type_next(from));
	if (place.count > 1 || place.is_virtual)
		return refuse(
			error, EINVAL,
			"that base class is virtual or occurs twice, so it has no one offset; "
			"cast to char * first, and add the offset");
	if (place.offset)
		*pointer = term_operate(OPERATION_ADD, *pointer,
					term_with(OPERATION_MULTIPLY,
						  term_with(OPERATION_MINIMUM, *pointer, 1),
						  up.count ? place.offset : -place.offset));
	return true;
}

bool value_convert(const struct pc_context *context, struct value *value, struct type type,
		   GError **error)
{
	struct value result = {.type = type_complete(type)};

	if (!is_scalar(&result.type))
		return refuse_type(
			&result,
			"is not a type that a value can be converted to; cast a pointer, "
			"as in *(TYPE *)&x",
			error);
	/* As with a :TYPE, raw memory is read at the size that is asked for. */
	if (value->is_raw && result.type.kind != TYPE_POINTER)
		value->type = type_integer(result.type.size, false);
	if (!value_as_address(context, value, error))
		return false;

	const struct term *number = number_of(value);
	const struct term *maybe_error = value->guards ? NULL : value->maybe_error;
	if (!adjust_to_class(&value->type, &result.type, &number, error))
		return false;
	set_result(value, type, result.type.kind == TYPE_BOOL ? is_zero(is_zero(number)) : number);
	value->maybe_error = maybe_error;
	return true;
}

/* The integer promotions. Pointers count as unsigned. */
static struct type promoted(const struct value *value)
{
	unsigned bits = value->bit_size ?: 8 * value->type.size;

	return bits < 8 * INT_SIZE    ? type_c_integer(INT_SIZE, true)
	       : bits == 8 * INT_SIZE ? type_c_integer(INT_SIZE, value->type.is_signed)
				      : type_c_integer(sizeof(uint64_t), value->type.is_signed);
}

/* The usual arithmetic conversions. */
static struct type common_type(const struct value *left, const struct value *right)
{
	struct type first = promoted(left);
	struct type second = promoted(right);

	if (first.size != second.size)
		return first.size > second.size ? first : second;
	return first.is_signed ? second : first;
}

static bool dereference(const struct pc_context *context, struct value *value, GError **error)
{
	bool is_reference = type_complete(value->type).is_reference;

	value_settle(value);
	if (value->is_raw) {
		*value = value_dereference(value, type_word(context->arch->word_size), 0, false);
		return true;
	}
	if ((value->type.kind != TYPE_POINTER || value->type.is_reference) &&
	    standard_content(value))
		return true;
	standard_unwrap(value);
	/* Alone, such a reference is shown as an address. */
	if (is_reference && value->type.kind == TYPE_STRUCT)
		return true;
	if (value->type.kind != TYPE_POINTER && value->type.kind != TYPE_ARRAY)
		return refuse_type(value, "is no pointer; drop the *, or cast it", error);

	struct type target = type_complete(type_next(&value->type));
	if (target.kind == TYPE_VOID || target.kind == TYPE_FUNCTION)
		return refuse_type(value, "points to nothing that can be read; cast it", error);
	*value = value_element(value, 0);
	value->is_buffer = false;
	return true;
}

bool value_unary(const struct pc_context *context, enum c_operator op, struct value *value,
		 GError **error)
{
	if (op == OPERATOR_INDIRECTION)
		return dereference(context, value, error);
	value_settle(value);
	if (op == OPERATOR_ADDRESS && value->bit_size)
		return refuse(error, EINVAL, "a bit-field has no address; drop the &");
	if (op == OPERATOR_ADDRESS) {
		bool is_raw = value->is_raw;

		set_address(context, value, value->type);
		if (is_raw)
			value->type = type_word(context->arch->word_size);
		value->is_raw = is_raw;
		return true;
	}
	if (!value_as_address(context, value, error))
		return false;

	const struct term *number = number_of(value);
	if (op == OPERATOR_NEGATE)
		number = term_with(OPERATION_MULTIPLY, number, UINT64_MAX);
	else if (op == OPERATOR_COMPLEMENT)
		number = term_with(OPERATION_XOR, number, UINT64_MAX);
	if (op == OPERATOR_NOT)
		set_result(value, type_c_integer(INT_SIZE, true), is_zero(number));
	else
		set_result(value, promoted(value), number);
	return true;
}

/* As in GNU C, `void *` counts in bytes. 0 if it is not known. */
static uint64_t stride(const struct value *pointer)
{
	struct type target = type_complete(type_next(&pointer->type));

	return target.kind == TYPE_VOID || target.kind == TYPE_FUNCTION ? 1 : target.size;
}

static bool subtract_pointers(const struct pc_context *context, struct value *value,
			      const struct value *right, GError **error)
{
	struct type difference = type_c_integer(context->arch->word_size, true);
	uint64_t size = stride(value);

	if (size != stride(right))
		return refuse(error, EINVAL,
			      "the pointers are to types of different sizes; cast both to char *");

	const struct term *bytes = cut_to(
		term_operate(OPERATION_SUBTRACT, number_of(value), number_of(right)), &difference);
	set_result(value, difference,
		   size == 1 ? bytes : term_with(OPERATION_DIVIDE_SIGNED, bytes, size));
	return true;
}

/* `+` or `-`, of which at least one operand is a pointer. */
static bool move_pointer(const struct pc_context *context, enum c_operator op, struct value *value,
			 const struct value *right, GError **error)
{
	struct value pointer = is_pointer(value) ? *value : *right;
	const struct value *count = is_pointer(value) ? right : value;

	if (!stride(&pointer))
		return refuse_type(&pointer, "has no elements of a known size; cast it to char *",
				   error);
	if (op == OPERATOR_SUBTRACT && is_pointer(value) && is_pointer(right))
		return subtract_pointers(context, value, right, error);
	if (is_pointer(count) || (op == OPERATOR_SUBTRACT && is_pointer(right)))
		return refuse(error, EINVAL, "a pointer cannot be %s; cast it to unsigned long",
			      op == OPERATOR_ADD ? "added to a pointer" : "taken from a number");
	set_result(value, pointer.type,
		   term_operate(op == OPERATOR_ADD ? OPERATION_ADD : OPERATION_SUBTRACT,
				number_of(&pointer), scaled(number_of(count), stride(&pointer))));
	value->is_buffer = pointer.is_buffer;
	return true;
}

static void shift(enum c_operator op, struct value *value, const struct value *right)
{
	struct type type = promoted(value);
	enum operation operation = op == OPERATOR_SHIFT_LEFT ? OPERATION_SHIFT_LEFT
				   : type.is_signed	     ? OPERATION_SHIFT_RIGHT_SIGNED
							     : OPERATION_SHIFT_RIGHT;

	set_result(value, type,
		   term_operate(operation, number_of(value),
				term_with(OPERATION_BELOW, number_of(right), 8 * type.size)));
}

static const struct term *compare(enum c_operator op, const struct term *left,
				  const struct term *right, bool is_signed)
{
	bool is_swapped = op == OPERATOR_GREATER || op == OPERATOR_AT_MOST;
	bool is_negated =
		op == OPERATOR_AT_MOST || op == OPERATOR_AT_LEAST || op == OPERATOR_UNEQUAL;
	enum operation operation = op >= OPERATOR_EQUAL ? OPERATION_EQUAL
				   : is_signed		? OPERATION_LESS_SIGNED
							: OPERATION_LESS;
	const struct term *holds =
		term_operate(operation, is_swapped ? right : left, is_swapped ? left : right);

	return is_negated ? term_with(OPERATION_XOR, holds, 1) : holds;
}

static enum operation operation_of(enum c_operator op, bool is_signed)
{
	static const enum operation operations[] = {
		[OPERATOR_MULTIPLY] = OPERATION_MULTIPLY, [OPERATOR_ADD] = OPERATION_ADD,
		[OPERATOR_SUBTRACT] = OPERATION_SUBTRACT, [OPERATOR_AND] = OPERATION_AND,
		[OPERATOR_XOR] = OPERATION_XOR,		  [OPERATOR_OR] = OPERATION_OR,
	};

	if (op == OPERATOR_DIVIDE)
		return is_signed ? OPERATION_DIVIDE_SIGNED : OPERATION_DIVIDE;
	if (op == OPERATOR_REMAINDER)
		return is_signed ? OPERATION_REMAINDER_SIGNED : OPERATION_REMAINDER;
	return operations[op];
}

/* Only a conversion to unsigned int can change the 64 bits. */
static const struct term *converted(const struct value *value, const struct type *type)
{
	const struct term *number = number_of(value);

	return value->type.is_signed && !type->is_signed ? cut_to(number, type) : number;
}

static void combine(enum c_operator op, struct value *value, const struct value *right)
{
	struct type type = common_type(value, right);
	const struct term *first = converted(value, &type);
	const struct term *second = converted(right, &type);

	if (op >= OPERATOR_LESS && op <= OPERATOR_UNEQUAL)
		set_result(value, type_c_integer(INT_SIZE, true),
			   compare(op, first, second, type.is_signed));
	else
		set_result(value, type,
			   term_operate(operation_of(op, type.is_signed), first, second));
}

bool value_binary(const struct pc_context *context, enum c_operator op, struct value *value,
		  struct value right, GError **error)
{
	if (!value_as_address(context, value, error) || !value_as_address(context, &right, error))
		return false;
	if (op == OPERATOR_SHIFT_LEFT || op == OPERATOR_SHIFT_RIGHT)
		shift(op, value, &right);
	else if ((op != OPERATOR_ADD && op != OPERATOR_SUBTRACT) ||
		 (!is_pointer(value) && !is_pointer(&right)))
		combine(op, value, &right);
	else if (!move_pointer(context, op, value, &right, error))
		return false;
	value_add_guards(value, right.guards);
	return true;
}
