#include "fs/engine/bpf/code.h"

#define NOWHERE G_MAXUINT

struct code *code_new(void)
{
	struct code *code = g_new(struct code, 1);

	*code = (struct code){
		.instructions = g_array_new(FALSE, FALSE, sizeof(struct code_line)),
		.places = g_array_new(FALSE, FALSE, sizeof(unsigned)),
		.strings = g_string_chunk_new(256),
	};
	return code;
}

void code_free(struct code *code)
{
	g_array_unref(code->instructions);
	g_array_unref(code->places);
	g_string_chunk_free(code->strings);
	g_free(code->error);
	g_free(code);
}

struct label code_label(struct code *code)
{
	unsigned place = NOWHERE;

	g_array_append_val(code->places, place);
	return (struct label){code->places->len - 1};
}

void code_place(struct code *code, struct label label)
{
	unsigned *place = &g_array_index(code->places, unsigned, label.index);

	if (*place != NOWHERE)
		code_fail(code, "a label stands in two places");
	*place = code_length(code);
}

void code_comment(struct code *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *both = code->comment ? g_strconcat(code->comment, "; ", text, NULL) : NULL;
	code->comment = g_string_chunk_insert(code->strings, both ?: text);
}

void code_fail(struct code *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!code->error)
		code->error = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void emit(struct code *code, struct code_line instruction)
{
	instruction.comment = g_steal_pointer(&code->comment);
	g_array_append_val(code->instructions, instruction);
}

static bool is_jump(const struct bpf_insn *bits)
{
	return BPF_CLASS(bits->code) == BPF_JMP && BPF_OP(bits->code) != BPF_CALL &&
	       BPF_OP(bits->code) != BPF_EXIT;
}

static unsigned target_of(const struct code *code, const struct code_line *jump)
{
	return g_array_index(code->places, unsigned, jump->target.index);
}

GBytes *code_fingerprint(const struct code *code)
{
	struct bpf_insn *all = g_new(struct bpf_insn, code_length(code));

	for (unsigned i = 0; i < code_length(code); i++) {
		const struct code_line *instruction =
			&g_array_index(code->instructions, struct code_line, i);

		all[i] = instruction->bits;
		if (is_jump(&all[i]))
			all[i].off = (int16_t)target_of(code, instruction);
	}
	return g_bytes_new_take(all, code_length(code) * sizeof(*all));
}

/* A flag for each instruction, or NULL if some path leaves the code. */
static bool *find_reachable(const struct code *code)
{
	g_autofree bool *is_reached = g_new0(bool, code_length(code) + 1);
	g_autoptr(GArray) starts = g_array_new(FALSE, TRUE, sizeof(unsigned));

	g_array_set_size(starts, 1);
	for (unsigned i = 0; i < starts->len; i++) {
		for (unsigned at = g_array_index(starts, unsigned, i);; at++) {
			if (at >= code_length(code))
				return NULL;
			if (is_reached[at])
				break;
			is_reached[at] = true;

			const struct code_line *instruction =
				&g_array_index(code->instructions, struct code_line, at);
			if (is_jump(&instruction->bits)) {
				unsigned target = target_of(code, instruction);

				g_array_append_val(starts, target);
			}
			if (instruction->bits.code == (BPF_JMP | BPF_JA) ||
			    instruction->bits.code == (BPF_JMP | BPF_EXIT))
				break;
		}
	}
	return g_steal_pointer(&is_reached);
}

static GArray *refuse_code(GError **error, const char *why)
{
	refuse(error, EIO, "probefs cannot make this probe's BPF program, which is a bug: %s", why);
	return NULL;
}

GArray *code_assemble(const struct code *code, GError **error)
{
	if (code->error)
		return refuse_code(error, code->error);

	g_autofree bool *is_reached = find_reachable(code);
	if (!is_reached)
		return refuse_code(error, "it runs past its end");

	g_autofree unsigned *moved_to = g_new(unsigned, code_length(code));
	for (unsigned i = 0, kept = 0; i < code_length(code); kept += is_reached[i++])
		moved_to[i] = kept;

	g_autoptr(GArray) assembled = g_array_new(FALSE, FALSE, sizeof(struct code_line));
	for (unsigned i = 0; i < code_length(code); i++) {
		struct code_line copy = g_array_index(code->instructions, struct code_line, i);

		if (!is_reached[i])
			continue;
		if (is_jump(&copy.bits)) {
			int64_t distance =
				(int64_t)moved_to[target_of(code, &copy)] - moved_to[i] - 1;

			if (distance != (int16_t)distance)
				return refuse_code(error, "a jump is too long");
			copy.bits.off = (int16_t)distance;
		}
		g_array_append_val(assembled, copy);
	}
	return g_steal_pointer(&assembled);
}

static void emit_bits(struct code *code, uint8_t opcode, enum bpf_register to,
		      enum bpf_register from, int offset, int32_t value)
{
	if (offset != (int16_t)offset)
		code_fail(code, "an offset of %d is too large", offset);
	emit(code, (struct code_line){.bits = {opcode, to, from, (int16_t)offset, value}});
}

void emit_move(struct code *code, enum bpf_register to, enum bpf_register from)
{
	emit_alu(code, BPF_MOV, to, from);
}

void emit_constant(struct code *code, enum bpf_register to, uint64_t value)
{
	if ((int64_t)value == (int32_t)value) {
		emit_alu_constant(code, BPF_MOV, to, (int32_t)value);
		return;
	}
	emit_bits(code, BPF_LD | BPF_DW, to, R0, 0, (int32_t)value);
	emit_bits(code, 0, R0, R0, 0, (int32_t)(value >> 32));
}

void emit_alu(struct code *code, uint8_t operation, enum bpf_register to, enum bpf_register from)
{
	emit_bits(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void emit_alu_constant(struct code *code, uint8_t operation, enum bpf_register to, int32_t value)
{
	emit_bits(code, BPF_ALU64 | operation | BPF_K, to, R0, 0, value);
}

void emit_reverse_bytes(struct code *code, enum bpf_register number)
{
	emit_bits(code, BPF_ALU | BPF_END | BPF_TO_BE, number, R0, 0, 64);
}

void emit_address(struct code *code, enum bpf_register to, enum bpf_register base, int offset)
{
	if (to != base)
		emit_move(code, to, base);
	if (offset)
		emit_alu_constant(code, BPF_ADD, to, offset);
}

static uint8_t width_of(struct code *code, unsigned size)
{
	switch (size) {
	case 1:
		return BPF_B;
	case 2:
		return BPF_H;
	case 4:
		return BPF_W;
	case 8:
		return BPF_DW;
	default:
		code_fail(code, "no instruction moves %u bytes", size);
		return 0;
	}
}

void emit_load(struct code *code, unsigned size, enum bpf_register to, enum bpf_register base,
	       int offset)
{
	emit_bits(code, BPF_LDX | BPF_MEM | width_of(code, size), to, base, offset, 0);
}

void emit_store(struct code *code, unsigned size, enum bpf_register base, int offset,
		enum bpf_register from)
{
	emit_bits(code, BPF_STX | BPF_MEM | width_of(code, size), base, from, offset, 0);
}

void emit_store_constant(struct code *code, unsigned size, enum bpf_register base, int offset,
			 int32_t value)
{
	emit_bits(code, BPF_ST | BPF_MEM | width_of(code, size), base, R0, offset, value);
}

void emit_atomic_add(struct code *code, unsigned size, enum bpf_register base, int offset,
		     enum bpf_register from)
{
	emit_bits(code, BPF_STX | BPF_XADD | width_of(code, size), base, from, offset, BPF_ADD);
}

void emit_atomic_fetch(struct code *code, uint8_t operation, enum bpf_register address,
		       enum bpf_register operand)
{
	emit_bits(code, BPF_STX | BPF_ATOMIC | BPF_DW, address, operand, 0, operation | BPF_FETCH);
}

void emit_compare_and_swap(struct code *code, enum bpf_register base, int offset,
			   enum bpf_register from)
{
	emit_bits(code, BPF_STX | BPF_ATOMIC | BPF_DW, base, from, offset, BPF_CMPXCHG);
}

void emit_jump(struct code *code, struct label target)
{
	emit(code, (struct code_line){.bits.code = BPF_JMP | BPF_JA, .target = target});
}

void emit_branch(struct code *code, uint8_t test, enum bpf_register left, enum bpf_register right,
		 struct label target)
{
	emit(code, (struct code_line){.bits = {BPF_JMP | test | BPF_X, left, right, 0, 0},
				      .target = target});
}

void emit_branch_constant(struct code *code, uint8_t test, enum bpf_register left, int32_t right,
			  struct label target)
{
	emit(code, (struct code_line){.bits = {BPF_JMP | test | BPF_K, left, R0, 0, right},
				      .target = target});
}

void emit_call(struct code *code, enum bpf_func_id helper)
{
	emit_bits(code, BPF_JMP | BPF_CALL, R0, R0, 0, helper);
}

void emit_return(struct code *code, int32_t value)
{
	emit_alu_constant(code, BPF_MOV, R0, value);
	emit_bits(code, BPF_JMP | BPF_EXIT, R0, R0, 0, 0);
}
