#include "fs/engine/bpf/listing.h"

#include <inttypes.h>

#define BY_OPERATION(operation) [BPF_OP(operation) >> 4]

static const char *const assignments[16] = {
	BY_OPERATION(BPF_ADD) = "+=",	 BY_OPERATION(BPF_SUB) = "-=",
	BY_OPERATION(BPF_MUL) = "*=",	 BY_OPERATION(BPF_DIV) = "/=",
	BY_OPERATION(BPF_OR) = "|=",	 BY_OPERATION(BPF_AND) = "&=",
	BY_OPERATION(BPF_LSH) = "<<=",	 BY_OPERATION(BPF_RSH) = ">>=",
	BY_OPERATION(BPF_MOD) = "%=",	 BY_OPERATION(BPF_XOR) = "^=",
	BY_OPERATION(BPF_ARSH) = "s>>=", BY_OPERATION(BPF_MOV) = "=",
};

static const char *const tests[16] = {
	BY_OPERATION(BPF_JEQ) = "==",  BY_OPERATION(BPF_JNE) = "!=",
	BY_OPERATION(BPF_JGT) = ">",   BY_OPERATION(BPF_JGE) = ">=",
	BY_OPERATION(BPF_JLT) = "<",   BY_OPERATION(BPF_JLE) = "<=",
	BY_OPERATION(BPF_JSGT) = "s>", BY_OPERATION(BPF_JSGE) = "s>=",
	BY_OPERATION(BPF_JSLT) = "s<", BY_OPERATION(BPF_JSLE) = "s<=",
	BY_OPERATION(BPF_JSET) = "&",
};

#define HELPER_NAME(name) [BPF_FUNC_##name] = #name
static const char *const helpers[] = {__BPF_FUNC_MAPPER(HELPER_NAME)};

static void list_source(const struct bpf_insn *bits, GString *line)
{
	if (BPF_SRC(bits->code) == BPF_X)
		g_string_append_printf(line, "r%u", bits->src_reg);
	else
		g_string_append_printf(line, "%d", bits->imm);
}

static void list_memory(const struct bpf_insn *bits, unsigned base, GString *line)
{
	static const unsigned widths[] = {[BPF_B] = 8, [BPF_H] = 16, [BPF_W] = 32, [BPF_DW] = 64};

	g_string_append_printf(line, "*(u%u *)(r%u %+d)", widths[BPF_SIZE(bits->code)], base,
			       bits->off);
}

static void list_arithmetic(const struct bpf_insn *bits, GString *line)
{
	if (bits->code == (BPF_ALU | BPF_MOV | BPF_X)) {
		g_string_append_printf(line, "w%u = w%u", bits->dst_reg, bits->src_reg);
		return;
	}
	if (BPF_OP(bits->code) == BPF_END) {
		g_string_append_printf(line, "r%u = be%d r%u", bits->dst_reg, bits->imm,
				       bits->dst_reg);
		return;
	}
	if (BPF_OP(bits->code) == BPF_NEG) {
		g_string_append_printf(line, "r%u = -r%u", bits->dst_reg, bits->dst_reg);
		return;
	}
	g_string_append_printf(line, "r%u %s ", bits->dst_reg,
			       assignments[BPF_OP(bits->code) >> 4]);
	list_source(bits, line);
}

static void list_jump(const struct bpf_insn *bits, unsigned index, GString *line)
{
	uint8_t operation = BPF_OP(bits->code);

	if (operation == BPF_EXIT) {
		g_string_append(line, "exit");
		return;
	}
	if (operation == BPF_CALL) {
		if ((unsigned)bits->imm < G_N_ELEMENTS(helpers))
			g_string_append_printf(line, "call bpf_%s", helpers[bits->imm]);
		else
			g_string_append_printf(line, "call %d", bits->imm);
		return;
	}
	if (operation != BPF_JA) {
		g_string_append_printf(line, "if r%u %s ", bits->dst_reg, tests[operation >> 4]);
		list_source(bits, line);
		g_string_append_c(line, ' ');
	}
	g_string_append_printf(line, "goto %d", (int)index + 1 + bits->off);
}

/* The high half of the number is in the next instruction. */
static void list_wide_load(const struct code_line *pair, GString *line)
{
	uint32_t high = pair[1].bits.imm;

	g_string_append_printf(line, "r%u = ", pair->bits.dst_reg);
	if (!pair->map_name)
		g_string_append_printf(line, "%#" PRIx64,
				       (uint64_t)high << 32 | (uint32_t)pair->bits.imm);
	else if (pair->bits.src_reg == BPF_PSEUDO_MAP_VALUE)
		g_string_append_printf(line, "map[%s][0]+%u", pair->map_name, high);
	else
		g_string_append_printf(line, "map[%s]", pair->map_name);
}

static void list_instruction(const struct code_line *instruction, unsigned index, GString *line)
{
	const struct bpf_insn *bits = &instruction->bits;
	bool is_atomic = BPF_MODE(bits->code) == BPF_XADD;

	switch (BPF_CLASS(bits->code)) {
	case BPF_LD:
		list_wide_load(instruction, line);
		break;
	case BPF_LDX:
		g_string_append_printf(line, "r%u = ", bits->dst_reg);
		list_memory(bits, bits->src_reg, line);
		break;
	case BPF_ST:
		list_memory(bits, bits->dst_reg, line);
		g_string_append_printf(line, " = %d", bits->imm);
		break;
	case BPF_STX:
		if (bits->imm == BPF_CMPXCHG) {
			g_string_append(line, "r0 = cmpxchg ");
			list_memory(bits, bits->dst_reg, line);
			g_string_append_printf(line, ", r0, r%u", bits->src_reg);
			break;
		}
		if (bits->imm & BPF_FETCH)
			g_string_append_printf(line, "r%u = fetch and ", bits->src_reg);
		g_string_append(line, is_atomic ? "lock " : "");
		list_memory(bits, bits->dst_reg, line);
		g_string_append_printf(line, " %s r%u",
				       is_atomic ? assignments[BPF_OP(bits->imm) >> 4] : "=",
				       bits->src_reg);
		break;
	case BPF_JMP:
		list_jump(bits, index, line);
		break;
	default:
		list_arithmetic(bits, line);
	}
}

void code_list(const struct code *code, GPtrArray *lines)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) assembled = code_assemble(code, &error);

	if (!assembled) {
		g_ptr_array_add(lines, g_strconcat("; ", error->message, NULL));
		return;
	}
	for (unsigned i = 0; i < assembled->len; i++) {
		const struct code_line *instruction =
			&g_array_index(assembled, struct code_line, i);
		GString *line = g_string_new(NULL);

		if (instruction->comment)
			g_ptr_array_add(lines, g_strconcat("; ", instruction->comment, NULL));
		g_string_append_printf(line, "%5u: ", i);
		list_instruction(instruction, i, line);
		g_ptr_array_add(lines, g_string_free(line, FALSE));
		i += BPF_CLASS(instruction->bits.code) == BPF_LD;
	}
}
