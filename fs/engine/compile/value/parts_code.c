/*
 * Whether a part applies is told from what was recorded of its whole, and not from the traced
 * memory, which may have changed since. The verifier does not remember what was compared in the
 * scratch, so all ways through a whole meet in the same state.
 */
#include "fs/engine/compile/value/parts_code.h"

#include "resolver/plan/parts.h"

static const struct field *field_at(const struct part_walk *walk, unsigned index)
{
	return walk->fields->pdata[index];
}

/* Emits the parts from `first` on that have its `when`. Returns the index after them. */
static unsigned emit_run(const struct part_walk *walk, unsigned first, unsigned end)
{
	unsigned next = first;

	for (; next < end && field_at(walk, next)->when == field_at(walk, first)->when;
	     next = parts_end(walk->fields, next))
		emit_with_parts(walk, next);
	return next;
}

static void emit_load_number(struct code *code, const struct record_value *whole)
{
	emit_load(code, whole->size, R0, SCRATCH, IN_SCRATCH(values) + (int)whole->offset);
}

/* The tag stays in R0 along the comparisons that fail. */
static void emit_cases(const struct part_walk *walk, unsigned whole, unsigned end,
		       struct label done)
{
	struct code *code = walk->code;

	emit_load_number(code, &walk->values[whole]);
	for (unsigned next = whole + 1; next < end;) {
		struct label other = code_label(code);

		emit_constant(code, R1, field_at(walk, next)->when);
		emit_branch(code, BPF_JNE, R0, R1, other);
		next = emit_run(walk, next, end);
		if (next < end)
			emit_jump(code, done);
		code_place(code, other);
	}
}

static void emit_elements(const struct part_walk *walk, unsigned whole, unsigned end,
			  struct label done)
{
	for (unsigned next = whole + 1; next < end; next = emit_run(walk, next, end)) {
		emit_load_number(walk->code, &walk->values[whole]);
		emit_branch_constant(walk->code, BPF_JLE, R0, (int32_t)field_at(walk, next)->when,
				     done);
	}
}

void emit_with_parts(const struct part_walk *walk, unsigned index)
{
	struct code *code = walk->code;
	enum field_shape shape = field_at(walk, index)->shape;
	unsigned end = parts_end(walk->fields, index);

	walk->emit(walk, index);
	if (end == index + 1)
		return;

	struct label done = code_label(code);
	emit_load(code, 1, R0, SCRATCH,
		  IN_SCRATCH(values) + (int)walk->values[index].status_offset);
	emit_branch_constant(code, BPF_JEQ, R0, VALUE_FAULTED, done);
	if (shape == SHAPE_VARIANT)
		emit_cases(walk, index, end, done);
	else if (shape == SHAPE_LIST)
		emit_elements(walk, index, end, done);
	else
		for (unsigned next = index + 1; next < end;)
			next = emit_run(walk, next, end);
	code_place(code, done);
}

/* Statuses lie in the order of their fields, so one store sets several. */
void emit_parts_unread(const struct part_walk *walk, unsigned index)
{
	int at = IN_SCRATCH(values) + (int)walk->values[index].status_offset + 1;
	int end = at;

	for (unsigned i = parts_end(walk->fields, index) - 1; i > index; i--)
		end += walk->values[i].size != 0;
	while (at < end) {
		int size = at % 4 == 0 && at + 4 <= end ? 4 : 1;

		emit_store_constant(walk->code, size, SCRATCH, at,
				    size == 1 ? VALUE_FAULTED : VALUE_FAULTED * 0x01010101);
		at += size;
	}
}
