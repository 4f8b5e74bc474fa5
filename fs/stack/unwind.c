#include "fs/stack/unwind.h"

#include "arch/machines.h"

#include <string.h>
#include <sys/auxv.h>

/* The kernel maps nothing higher unless a program asks for that. */
#define MOST_ADDRESS_BITS (UINT64_MAX >> 16)

struct unwind_context {
	const struct unwind_rule *rule;
	const struct stack_copy *copy;
	const struct frame_registers *frame;
	uint64_t cfa;
};

int unwound_register(const struct unwind_rule *rule, unsigned number)
{
	const struct arch *arch = arch_running_with(rule->word_size);

	if (!arch)
		return -1;
	return (int)number == arch->stack_pointer   ? UNWOUND_SP
	       : number == arch->cfa_bases[0]	    ? UNWOUND_FRAME_POINTER
	       : number == arch->cfa_bases[1]	    ? UNWOUND_BASE_POINTER
	       : (int)number == arch->link_register ? UNWOUND_LINK
						    : -1;
}

/* Any process's first stack is at the top of the addresses. */
uint64_t unwind_address_bits(unsigned word_size)
{
	if (word_size == sizeof(uint32_t))
		return UINT32_MAX;
	if (!arch_running()->signs_returns)
		return MOST_ADDRESS_BITS;
	return MOST_ADDRESS_BITS & UINT64_MAX >> __builtin_clzll(getauxval(AT_RANDOM));
}

static bool read_piece(const struct stack_piece *piece, uint64_t offset, unsigned size,
		       uint64_t *word)
{
	*word = 0;
	if (offset >= piece->size || size > piece->size - offset)
		return false;
	memcpy(word, piece->bytes + offset, size);
	return true;
}

static bool read_word(const struct unwind_context *context, uint64_t address, uint64_t *word)
{
	const GPtrArray *pieces = context->copy->pieces;

	address &= unwind_address_bits(context->rule->word_size);
	for (unsigned i = 0; i < pieces->len; i++) {
		const struct stack_piece *piece = pieces->pdata[i];

		if (read_piece(piece, address - piece->address, context->rule->word_size, word))
			return true;
	}
	return false;
}

static uint64_t read_register(const struct unwind_context *context, unsigned number)
{
	const struct arch *arch = arch_running_with(context->rule->word_size);
	int unwound = unwound_register(context->rule, number);
	uint64_t value = 0;

	if (unwound >= 0)
		return context->frame->of[unwound];
	if (context->copy->registers && arch && arch_dwarf_register(arch, number) != NO_REGISTER)
		read_piece(context->copy->registers, arch_register_offset(arch, number),
			   arch->word_size, &value);
	return value;
}

static bool find_cfa(struct unwind_context *context)
{
	const struct unwind_rule *rule = context->rule;
	uint64_t base = read_register(context, rule->cfa_base);

	context->cfa = base + rule->cfa_offset;
	if (!base || !rule->cfa_is_indirect)
		return base;
	if (!read_word(context, context->cfa, &context->cfa))
		return false;
	context->cfa += rule->cfa_addend;
	return true;
}

static bool restore(const struct unwind_context *context, struct saved_register saved,
		    uint64_t *value)
{
	*value = saved.kind == SAVED_IN_REGISTER ? read_register(context, saved.base) : 0;
	if (saved.kind == SAVED_AT_CFA)
		return read_word(context, context->cfa + saved.offset, value);
	if (saved.kind == SAVED_AT_REGISTER)
		return read_word(context, read_register(context, saved.base) + saved.offset, value);
	return *value;
}

bool unwind_step(const struct unwind_rule *rule, const struct stack_copy *copy,
		 struct frame_registers *frame)
{
	struct unwind_context context = {rule, copy, frame, 0};
	struct frame_registers outer;

	if (!find_cfa(&context))
		return false;
	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		if (!restore(&context, rule->saved[i], &outer.of[i]) && i == UNWOUND_PC)
			return false;
	outer.of[UNWOUND_SP] = context.cfa;
	outer.of[UNWOUND_PC] -= rule->kind == UNWIND_CALL;
	outer.of[UNWOUND_PC] &= unwind_address_bits(rule->word_size);
	*frame = outer;
	return true;
}

bool unwind_is_outermost(const struct unwind_rule *rule, uint64_t outer)
{
	return rule->kind == UNWIND_OUTERMOST ||
	       (arch_running()->first_return_is_zero && rule->kind == UNWIND_CALL &&
		rule->saved[UNWOUND_PC].kind == SAVED_AT_CFA &&
		outer == unwind_address_bits(rule->word_size));
}
