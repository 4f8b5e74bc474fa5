/*
 * By the time that a function returns, its parameters are gone. So a word is evaluated at the end
 * with their types, but with locations that lie in numbers which the beginning has saved. All that
 * is reached through them is read at the end.
 *
 * An end can be reached from the entries of several copies, each with a place of its own for a
 * parameter. So a saved number is known by the parameter's name and by which bits of it it holds.
 */
#include "resolver/value/bind/out_values.h"

#include "arch/common/operand.h"
#include "resolver/value/args/word_parse.h"
#include "resolver/value/bind/compute.h"
#include "resolver/value/bind/evaluate.h"
#include "resolver/value/bind/variables.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/type/complete.h"

#define MOST_PIECES 16 /* of one parameter */

/* What is saved without an operand. A goroutine begins with the first two words. */
enum saved_word {
	STACK_LOW,
	STACK_HIGH,
	RESULT_ADDRESS,
};

static bool is_of_entry(const struct variable_scope *entry, const struct arg_spec *operand)
{
	switch (operand->kind) {
	case BASE_VARIABLE:
		return !arg_spec_is_result(operand) &&
		       (scope_find(entry, operand->base) ||
			numbered_register(operand->base, "arg", ARGS_MAX_ARGUMENT + 1) > 0);
	case BASE_REGISTER:
	case BASE_ARGUMENT:
	case BASE_STACK_SLOT:
	case BASE_STACK:
		return true;
	default:
		return false;
	}
}

static bool is_local(const struct variable_scope *scope, const struct arg_spec *operand)
{
	const struct variable *variable =
		operand->kind == BASE_VARIABLE ? scope_find(scope, operand->base) : NULL;

	for (unsigned i = 0; i < scope->locals->len; i++)
		if (variable_at(scope->locals, i) == variable)
			return true;
	return false;
}

static bool is_static(struct location location)
{
	enum term_kind kind = location.pieces->term->kind;

	return location.count == 1 && location.pieces->in_memory &&
	       (kind == TERM_STATIC || kind == TERM_SYMBOL || kind == TERM_CONSTANT);
}

static bool are_same_bits(const struct saved_bits *one, const struct saved_bits *other)
{
	if (one->offset != other->offset || one->size != other->size)
		return false;
	if (!one->operand || !other->operand)
		return one->operand == other->operand;
	return one->operand->kind == other->operand->kind &&
	       one->operand->number == other->operand->number &&
	       g_strcmp0(one->operand->base, other->operand->base) == 0;
}

static const struct term *save(const struct call_scopes *call, struct saved_bits bits)
{
	struct arena *arena = call->exit->frame.arena;
	unsigned index = 0;

	while (index < call->saved->len &&
	       !are_same_bits(&g_array_index(call->saved, struct saved_bits, index), &bits))
		index++;
	if (index == MOST_SAVED)
		return term_unknown(arena, "a call keeps only 32 words of its parameters");
	if (index == call->saved->len)
		g_array_append_val(call->saved, bits);
	return term_saved(arena, index);
}

/* NULL outside Go. */
static const struct term *stack_bound(const struct frame_state *frame, uint64_t bound)
{
	const struct term *goroutine = frame_goroutine(frame);
	unsigned word = frame->context->arch->word_size;

	return goroutine ? term_load(term_add(goroutine, bound * word), word, false) : NULL;
}

/*
 * When a goroutine's stack grows or shrinks, Go copies it and mends the pointers into it, but not
 * one that a probe has saved. Each keeps its distance from the stack's high end.
 */
static const struct term *follow_stack(const struct call_scopes *call, const struct term *saved)
{
	const struct term *now = stack_bound(&call->exit->frame, STACK_HIGH);

	if (!now)
		return saved;

	const struct term *low = save(call, (struct saved_bits){.offset = STACK_LOW});
	const struct term *high = save(call, (struct saved_bits){.offset = STACK_HIGH});
	const struct term *is_inside =
		term_operate(OPERATION_LESS, term_operate(OPERATION_SUBTRACT, saved, low),
			     term_operate(OPERATION_SUBTRACT, high, low));
	return term_operate(OPERATION_ADD, saved,
			    term_operate(OPERATION_MULTIPLY, is_inside,
					 term_operate(OPERATION_SUBTRACT, now, high)));
}

/* Up to a word of the value, from the bit at `offset` to the end of the piece that has it. */
static struct piece saved_piece(const struct call_scopes *call, const struct arg_spec *operand,
				const struct value *value, const struct piece *piece,
				uint64_t offset)
{
	struct type type = type_complete(value->type);
	unsigned word_bits = 8 * call->entry->frame.context->arch->word_size;
	uint64_t end = MIN(piece->bit_offset + piece->bit_size - value->bit_offset, 8 * type.size);
	struct saved_bits bits = {operand, offset, MIN(end - offset, 64)};
	const struct term *term =
		location_read(value->location, value->bit_offset + offset, bits.size);

	if (term->kind != TERM_UNKNOWN) {
		term = save(call, bits);
		if (bits.size == word_bits && type.kind != TYPE_FLOAT &&
		    !(type.kind == TYPE_INTEGER && type.is_signed))
			term = follow_stack(call, term);
	}
	return (struct piece){.bit_offset = offset, .bit_size = bits.size, .term = term};
}

static struct location saved_location(const struct call_scopes *call,
				      const struct arg_spec *operand, const struct value *value)
{
	struct arena *arena = call->exit->frame.arena;
	uint64_t end = 8 * type_complete(value->type).size, offset = 0;
	struct piece pieces[MOST_PIECES + 1];
	unsigned count = 0;

	while (offset < MIN(end, 64 * MOST_PIECES) && count < MOST_PIECES) {
		const struct piece *piece =
			location_piece(value->location, value->bit_offset + offset, 1);

		if (piece)
			pieces[count++] = saved_piece(call, operand, value, piece, offset);
		offset += piece ? pieces[count - 1].bit_size : 8;
	}
	pieces[count++] = (struct piece){
		.bit_offset = offset,
		.bit_size = LOCATION_MAX_BITS - offset,
		.term = term_unknown(arena, "a call keeps only 16 words of one parameter")};
	return location_of_pieces(arena, pieces, count);
}

static bool find_out_operand(const struct operands *operands, const struct arg_spec *spec,
			     struct value *value, unsigned *used, GError **error)
{
	const struct call_scopes *call = operands->data;

	if (!is_of_entry(call->entry, spec))
		return scope_find_operand(call->exit, spec, value, used, error);
	if (!scope_find_operand(call->entry, spec, value, used, error))
		return false;
	if (is_local(call->entry, spec))
		return is_static(value->location) ||
		       refuse(error, EINVAL,
			      "`%s` is a local, and gone when the function returns; probe a line",
			      spec->base);
	if (call->saved) {
		value->location = saved_location(call, spec, value);
		value->bit_offset = 0;
		value->guards = NULL;
	}
	return true;
}

bool out_evaluate(struct call_scopes *call, const struct arg_spec *spec, struct value *value,
		  GError **error)
{
	struct operands operands = {.context = call->exit->frame.context,
				    .arena = call->exit->frame.arena,
				    .scope = call->entry,
				    .find = find_out_operand,
				    .data = call};

	return value_compute(&operands, spec, value, error);
}

void out_locate_result(struct call_scopes *call)
{
	if (call->exit->needs_result_address)
		variable_at(call->exit->results, 0)->value.location = location_in_memory(
			save(call, (struct saved_bits){.offset = RESULT_ADDRESS}), false);
}

/* NULL if this function has no such thing. */
static const struct term *read_at_entry(struct variable_scope *scope, const struct saved_bits *bits)
{
	struct value value;
	unsigned used = 0;

	if (!bits->operand)
		return bits->offset == RESULT_ADDRESS ? scope->result_address
						      : stack_bound(&scope->frame, bits->offset);
	if (!is_of_entry(scope, bits->operand) ||
	    !scope_find_operand(scope, bits->operand, &value, &used, NULL))
		return NULL;
	return location_read(value.location, value.bit_offset + bits->offset, bits->size);
}

void bind_saved(struct site *site, const struct pc_context *context, struct args *args)
{
	struct field_builder builder = {.site = site, .context = context};
	struct variable_scope scope;

	variables_collect(&scope, context, args);
	for (unsigned i = 0; i < args->saved->len; i++) {
		const struct term *term =
			read_at_entry(&scope, &g_array_index(args->saved, struct saved_bits, i));

		g_ptr_array_add(site->saved, term ? site_formula(&builder, term) : NULL);
	}
	scope_clear(&scope);
}

void find_out_members(const struct pc_context *context, struct args *args, GHashTable *members)
{
	struct variable_scope scope;

	variables_collect(&scope, context, args);
	for (unsigned i = 0; i < args->specs->len; i++) {
		const char *member = ((const struct arg_spec *)args->specs->pdata[i])->after_out;
		g_autofree char *word = member ? g_strconcat(OUT_PREFIX, member, NULL) : NULL;
		owned(arg_spec) spec =
			word ? arg_spec_parse(word, 1, &(struct word_syntax){0}, NULL) : NULL;
		struct value value;

		if (spec && arg_spec_evaluate(&scope, spec, &value, NULL))
			g_hash_table_add(members, g_strdup(member));
	}
	scope_clear(&scope);
}
