/*
 * A formula is compiled as a tree. Each part leaves its number in R0, and a left operand waits in
 * the scratch's `work` if its right one needs R0 too.
 */
#include "fs/engine/compile/value/formula_code.h"

#include "fs/engine/compile/value/memory_code.h"
#include "fs/engine/compile/value/operation_code.h"
#include "fs/engine/task/thread_pointer.h"
#include "fs/record/values.h"
#include "resolver/plan/term.h"

#include <event-parse.h>

/* Where on the stack a helper puts a number that it reads. */
#define LOADED (-8)

/* Linux 5.10's verifier lets a program read only this much of a tracepoint's record by itself. */
#define DIRECT_RECORD_BYTES 2048

/* A field whose length varies is a word of two halves: where its bytes are, and how many. */
#define DYNAMIC_HALF_BITS 16

_Static_assert(SIZE_IN_SCRATCH(work) > FORMULA_MAX_STEPS * sizeof(uint64_t), "a formula's stack");

struct evaluation {
	struct code *code;
	const struct compilation *compilation;
	const struct site *site;
	struct label fault;
	GPtrArray *guards; /* struct term: those that have not been checked yet */
};

static bool changes_nothing(enum operation operation, const struct term *left, uint64_t right)
{
	unsigned bits = left->kind == TERM_LOAD ? 8 * left->number : 64;

	switch (operation) {
	case OPERATION_ADD:
	case OPERATION_SHIFT_RIGHT:
		return right == 0;
	case OPERATION_EXTEND:
		return right >= bits;
	case OPERATION_EXTEND_SIGNED:
		return right > bits || right == 64;
	default:
		return false;
	}
}

/* Computes what needs no hit. It drops no part that could fault. `term` may be NULL. */
static const struct term *fold(const struct term *term)
{
	if (!term || !term->left)
		return term;

	struct term folded = *term;
	const struct term *left = folded.left = fold(term->left);
	const struct term *right = folded.right = fold(term->right);
	uint64_t result;

	if (right && right->kind == TERM_CONSTANT) {
		if (changes_nothing(term->operation, left, right->number))
			return left;
		if (left->kind == TERM_CONSTANT &&
		    operation_apply(term->operation, left->number, right->number, &result))
			return term_constant(term->arena, result);
	}
	return arena_copy(term->arena, &folded, sizeof(folded));
}

/* For terms of one site's formulas, in which `number` is each step's operand. */
static gboolean terms_equal(const struct term *first, const struct term *second)
{
	if (!first || !second)
		return first == second;
	return first->kind == second->kind && first->number == second->number &&
	       first->in_user_memory == second->in_user_memory &&
	       terms_equal(first->left, second->left) && terms_equal(first->right, second->right);
}

static void emit_register(const struct evaluation *evaluation, enum bpf_register to,
			  uint64_t number)
{
	emit_load(evaluation->code, sizeof(uint64_t), to, CONTEXT,
		  (int)arch_register_offset(evaluation->compilation->plan->arch, number));
}

/* A program may be loaded anywhere, but its distances stay as they were linked. */
static void emit_static(const struct evaluation *evaluation, uint64_t link_address)
{
	struct code *code = evaluation->code;

	EMIT_GET(code, R0, address);
	emit_branch_constant(code, BPF_JEQ, R0, 0, evaluation->fault);
	emit_operation_constant(code, OPERATION_ADD, link_address - evaluation->site->address,
				evaluation->fault);
}

static void emit_symbol(const struct evaluation *evaluation, const char *name)
{
	uint64_t address = compilation_symbol(evaluation->compilation, evaluation->site, name);

	emit_constant(evaluation->code, R0, address);
	if (!address)
		emit_jump(evaluation->code, evaluation->fault);
}

static void emit_saved_number(const struct evaluation *evaluation, unsigned index)
{
	struct code *code = evaluation->code;
	struct record_value saved = record_saved(evaluation->compilation->plan, index);
	int block = IN_BEGIN(code->has_wide_scratch, values);

	emit_load(code, 1, R0, SCRATCH, block + (int)saved.status_offset);
	emit_branch_constant(code, BPF_JNE, R0, VALUE_WHOLE, evaluation->fault);
	emit_load(code, saved.size, R0, SCRATCH, block + (int)saved.offset);
}

/* The real ones, in the host's user namespace. Only a daemon in that can load a program. */
static void emit_credential(struct code *code, enum hit_fact fact)
{
	emit_call(code, BPF_FUNC_get_current_uid_gid);
	if (fact == HIT_FACT_UID)
		emit_alu_constant(code, BPF_LSH, R0, 32);
	emit_alu_constant(code, BPF_RSH, R0, 32);
}

static void emit_hit_fact(const struct evaluation *evaluation, enum hit_fact fact)
{
	const struct compilation *compilation = evaluation->compilation;
	struct code *code = evaluation->code;

	switch (fact) {
	case HIT_FACT_TID:
		EMIT_GET(code, R0, header.tid);
		break;
	case HIT_FACT_CPU:
		EMIT_GET(code, R0, header.cpu);
		break;
	case HIT_FACT_TIME:
		EMIT_GET(code, R0, header.time);
		emit_operation_constant(code, OPERATION_ADD, compilation->clock_offset,
					evaluation->fault);
		break;
	case HIT_FACT_THREAD_POINTER:
		emit_thread_pointer(code, compilation->thread_pointer_offset, evaluation->fault);
		break;
	case HIT_FACT_PID:
		EMIT_GET(code, R0, header.pid);
		break;
	case HIT_FACT_PPID:
		emit_parent_pid(code, &compilation->parent, compilation->is_sleepable,
				evaluation->fault);
		break;
	case HIT_FACT_UID:
	case HIT_FACT_GID:
		emit_credential(code, fact);
		break;
	case HIT_FACT_CGROUP: /* the kernel keeps no such string */
		emit_jump(code, evaluation->fault);
		break;
	case HIT_FACT_TASK:
		emit_call(code, BPF_FUNC_get_current_task);
		break;
	}
}

/* From the address in R3. */
static void emit_checked_load(const struct evaluation *evaluation, unsigned size,
			      enum memory memory)
{
	struct code *code = evaluation->code;

	emit_address(code, R1, R10, LOADED);
	emit_constant(code, R2, size);
	emit_read(code, evaluation->compilation, memory, evaluation->fault);
	emit_load(code, size, R0, R10, LOADED);
}

/* The verifier refuses a load from a tracepoint's record that is not aligned. */
static void emit_from_record(const struct evaluation *evaluation, unsigned size, unsigned offset)
{
	if (offset % size == 0 && offset + size <= DIRECT_RECORD_BYTES) {
		emit_load(evaluation->code, size, R0, CONTEXT, (int)offset);
		return;
	}
	emit_address(evaluation->code, R3, CONTEXT, (int)offset);
	emit_checked_load(evaluation, size, MEMORY_OF_EITHER);
}

static const struct tep_format_field *field_of(const struct evaluation *evaluation,
					       const struct term *term)
{
	return term->kind == TERM_FIELD
		       ? compilation_field(evaluation->compilation, evaluation->site, term->text)
		       : NULL;
}

/*
 * The verifier allows no arithmetic on the context, but takes what comes from a map for a number.
 */
static void emit_field_address(const struct evaluation *evaluation,
			       const struct tep_format_field *field, int spare)
{
	struct code *code = evaluation->code;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		emit_from_record(evaluation, sizeof(uint32_t), field->offset);
		emit_alu_constant(code, BPF_AND, R0, (1 << DYNAMIC_HALF_BITS) - 1);
		if (field->flags & TEP_FIELD_IS_RELATIVE)
			emit_alu_constant(code, BPF_ADD, R0, field->offset + field->size);
	} else {
		emit_constant(code, R0, field->offset);
	}
	emit_store(code, sizeof(uint64_t), SCRATCH, spare, CONTEXT);
	emit_load(code, sizeof(uint64_t), R1, SCRATCH, spare);
	emit_alu(code, BPF_ADD, R0, R1);
}

static void emit_field_size(const struct evaluation *evaluation,
			    const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		emit_from_record(evaluation, sizeof(uint32_t), field->offset);
		emit_alu_constant(evaluation->code, BPF_RSH, R0, DYNAMIC_HALF_BITS);
	} else {
		emit_constant(evaluation->code, R0, field->size);
	}
}

/* `spare` is the first word of the scratch's `work` that holds no operand. */
static void emit_term(const struct evaluation *evaluation, const struct term *term, int spare);

static void emit_load_term(const struct evaluation *evaluation, const struct term *load, int spare)
{
	int64_t offset;
	const struct term *base = term_base(load->left, &offset);
	const struct tep_format_field *field = field_of(evaluation, base);
	enum memory memory = memory_of(evaluation->compilation, load->in_user_memory,
				       term_uses_fact(load->left, HIT_FACT_TASK));

	if (field && !(field->flags & TEP_FIELD_IS_DYNAMIC) && !load->in_user_memory &&
	    offset >= 0 && offset <= field->size - (int)load->number) {
		emit_from_record(evaluation, load->number, field->offset + offset);
		return;
	}
	emit_term(evaluation, load->left, spare);
	emit_move(evaluation->code, R3, R0);
	emit_wrap_address(evaluation->code, evaluation->compilation, memory, R3);
	emit_checked_load(evaluation, load->number, memory);
}

static void emit_operation_term(const struct evaluation *evaluation, const struct term *term,
				int spare)
{
	struct code *code = evaluation->code;
	const struct term *right = term->right;

	emit_term(evaluation, term->left, spare);
	if (right->kind == TERM_CONSTANT) {
		emit_operation_constant(code, term->operation, right->number, evaluation->fault);
		return;
	}
	if (right->kind == TERM_REGISTER) {
		emit_register(evaluation, R1, right->number);
	} else {
		emit_store(code, sizeof(uint64_t), SCRATCH, spare, R0);
		emit_term(evaluation, right, spare + (int)sizeof(uint64_t));
		emit_move(code, R1, R0);
		emit_load(code, sizeof(uint64_t), R0, SCRATCH, spare);
	}
	emit_operation(code, term->operation, evaluation->fault);
}

/* The pointers on the way to a value are parts of its formula, so they are read only once. */
static void check_if_guard(const struct evaluation *evaluation, const struct term *term)
{
	unsigned index;

	if (!g_ptr_array_find_with_equal_func(evaluation->guards, term, (GEqualFunc)terms_equal,
					      &index))
		return;
	g_ptr_array_remove_index(evaluation->guards, index);
	emit_branch_constant(evaluation->code, BPF_JEQ, R0, 0, evaluation->fault);
}

static void emit_term(const struct evaluation *evaluation, const struct term *term, int spare)
{
	const struct tep_format_field *field =
		term->kind == TERM_FIELD_SIZE
			? compilation_field(evaluation->compilation, evaluation->site, term->text)
			: field_of(evaluation, term);

	if (term->kind == TERM_CONSTANT)
		emit_constant(evaluation->code, R0, term->number);
	else if (term->kind == TERM_REGISTER)
		emit_register(evaluation, R0, term->number);
	else if (term->kind == TERM_STATIC)
		emit_static(evaluation, term->number);
	else if (term->kind == TERM_SYMBOL)
		emit_symbol(evaluation, term->text);
	else if (term->kind == TERM_SAVED)
		emit_saved_number(evaluation, term->number);
	else if (term->kind == TERM_HIT)
		emit_hit_fact(evaluation, term->number);
	else if (term->kind == TERM_LOAD)
		emit_load_term(evaluation, term, spare);
	else if (term->kind == TERM_OPERATION)
		emit_operation_term(evaluation, term, spare);
	else if (field && term->kind == TERM_FIELD_SIZE)
		emit_field_size(evaluation, field);
	else if (field)
		emit_field_address(evaluation, field, spare);
	else /* no helper tells where the thread's name is */
		emit_jump(evaluation->code, evaluation->fault);
	check_if_guard(evaluation, term);
}

static void emit_other_guards(const struct evaluation *evaluation)
{
	if (!evaluation->guards->len)
		return;
	EMIT_SET(evaluation->code, work[0], R0);
	while (evaluation->guards->len)
		emit_term(evaluation, evaluation->guards->pdata[0], IN_SCRATCH(work[1]));
	EMIT_GET(evaluation->code, R0, work[0]);
}

void emit_guarded_formula(struct code *code, const struct compilation *compilation,
			  const struct site *site, const struct formula *formula,
			  const GPtrArray *guards, struct label fault)
{
	owned(arena) arena = arena_new();
	g_autoptr(GPtrArray) unchecked = g_ptr_array_new();
	struct evaluation evaluation = {code, compilation, site, fault, unchecked};

	for (unsigned i = 0; guards && i < guards->len; i++)
		g_ptr_array_add(unchecked,
				(void *)fold(term_of_formula(arena, guards->pdata[i], site)));
	emit_term(&evaluation, fold(term_of_formula(arena, formula, site)), IN_SCRATCH(work));
	emit_other_guards(&evaluation);
}

void emit_formula(struct code *code, const struct compilation *compilation, const struct site *site,
		  const struct formula *formula, struct label fault)
{
	emit_guarded_formula(code, compilation, site, formula, NULL, fault);
}

bool emit_dynamic_length(struct code *code, const struct compilation *compilation,
			 const struct site *site, const struct formula *formula, struct label fault)
{
	owned(arena) arena = arena_new();
	struct evaluation evaluation = {code, compilation, site, fault, NULL};
	const struct tep_format_field *field =
		field_of(&evaluation, term_of_formula(arena, formula, site));

	if (!field || !(field->flags & TEP_FIELD_IS_DYNAMIC))
		return false;
	emit_field_size(&evaluation, field);
	return true;
}
