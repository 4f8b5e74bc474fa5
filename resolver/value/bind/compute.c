#include "resolver/value/bind/compute.h"

#include "resolver/value/bind/access.h"
#include "resolver/value/bind/arithmetic.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/named_type.h"

#include <dwarf.h>

/* Only the kernel's parser may make a plan read the kernel's memory. */
static bool find_task(const struct operands *operands, struct value *value, GError **error)
{
	const struct pc_context *context = operands->context;
	struct type task = operands->task ? *operands->task : (struct type){0};

	if (!context->in_kernel)
		return refuse(error, EINVAL,
			      "in a program, $task can be combined only with numbers; give each a "
			      "field of its own");
	*value = value_raw(context, location_of_term(term_hit(operands->arena, HIT_FACT_TASK)));
	if (!operands->task &&
	    !(operands->find && type_find(context, DW_TAG_structure_type, "task_struct", &task)))
		return true;
	value->is_raw = false;
	value->type = type_pointer_to(operands->arena, task, context->arch->word_size);
	return true;
}

static struct value task_number(const struct operands *operands, enum hit_fact fact)
{
	bool is_pid = fact == HIT_FACT_PID || fact == HIT_FACT_PPID;

	return (struct value){.type = type_c_integer(sizeof(uint32_t), is_pid),
			      .location = location_of_term(term_hit(operands->arena, fact))};
}

static bool find_cast_type(const struct operands *operands, const struct type_name *name,
			   struct type *type, GError **error)
{
	if (operands->scope && !name->keyword && !name->pointers &&
	    scope_find(operands->scope, name->name))
		return refuse(
			error, EINVAL,
			"`%s` is a variable, but reads as a cast; drop the parentheses around it",
			name->name);
	return type_named(operands->context, operands->arena, name, type, error);
}

static bool compute_base(const struct operands *operands, const struct arg_spec *spec,
			 struct value *value, unsigned *used, GError **error)
{
	const struct pc_context *context = operands->context;
	struct value right;
	struct type type;

	switch (spec->kind) {
	case BASE_NUMBER:
		*value = value_literal(context, operands->arena, spec->number, &spec->literal);
		return true;
	case BASE_IMMEDIATE:
		*value = value_raw(context,
				   location_of_term(term_constant(operands->arena, spec->number)));
		return true;
	case BASE_CAST:
		return find_cast_type(operands, spec->type, &type, error) &&
		       value_compute(operands, spec->left, value, error) &&
		       value_convert(context, value, type, error);
	case BASE_UNARY:
		return value_compute(operands, spec->left, value, error) &&
		       value_unary(context, spec->op, value, error);
	case BASE_BINARY:
		return value_compute(operands, spec->left, value, error) &&
		       value_compute(operands, spec->right, &right, error) &&
		       value_binary(context, spec->op, value, right, error);
	default:
		break;
	}
	if (spec->kind == BASE_TASK && spec->fact != HIT_FACT_TASK) {
		*value = task_number(operands, spec->fact);
		return true;
	}
	if (spec->kind == BASE_TASK || !operands->find)
		return find_task(operands, value, error);
	if (operands->find(operands, spec, value, used, error))
		return true;
	spec->whole->missing = spec->base;
	return false;
}

static bool follow(const struct operands *operands, const struct accessor *accessor,
		   struct value *value, GError **error)
{
	struct value index;

	if (accessor->kind >= ACCESS_LOAD)
		return value_load(operands->context, value, accessor, error);
	if (!accessor->index)
		return value_access(value, accessor, error);
	return value_compute(operands, accessor->index, &index, error) &&
	       value_index(value, &index, error);
}

static bool compute_length(const struct operands *operands, const struct arg_spec *spec,
			   struct value *value, GError **error)
{
	const struct term *number;
	struct value given;

	if (!value_compute(operands, spec, &given, error))
		return false;
	value_settle(&given);
	if (!value_integer(&given, &number, error))
		return false;

	struct value length = {
		.type = type_integer(sizeof(uint64_t), true),
		.location = location_of_term(number),
		.guards = given.guards,
		.is_raw = given.is_raw || spec->kind == BASE_BINARY, /* whose operands may be */
	};
	value->cast_length = arena_copy(operands->arena, &length, sizeof(length));
	return true;
}

bool value_compute(const struct operands *operands, const struct arg_spec *spec,
		   struct value *value, GError **error)
{
	unsigned used = 0;

	if (!compute_base(operands, spec, value, &used, error))
		return false;
	for (unsigned i = used; i < spec->accessors->len; i++)
		if (!follow(operands, accessor_at(spec, i), value, error))
			return false;
	if (arg_spec_names_memory(spec))
		value->type = (struct type){.kind = TYPE_ARRAY};
	return !spec->cast.length || compute_length(operands, spec->cast.length, value, error);
}
