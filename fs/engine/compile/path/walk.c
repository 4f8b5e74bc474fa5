#include "fs/engine/compile/path/walk.h"

#include "fs/engine/bpf/loop.h"
#include "fs/engine/scope/kernel_reader.h"

#include <string.h>

#define LOADED (-KERNEL_WORD) /* on the stack */

#define MOST_DIGITS 20

_Static_assert(MOST_DENTRY_BYTES + MOST_MOUNT_BYTES > 512, "a name fits in the copies");

int walk_offset(const struct dentry_walk *walk, enum path_member member)
{
	return walk->request->layout->offsets[member];
}

void emit_read_member(const struct dentry_walk *walk, enum bpf_register to, enum bpf_register base,
		      enum path_member member)
{
	emit_kernel_copy(walk->code, LOADED, base, walk_offset(walk, member), KERNEL_WORD);
	emit_load(walk->code, KERNEL_WORD, to, R10, LOADED);
}

static int copy_of(enum path_member member)
{
	return member <= DENTRY_SB ? DENTRY_COPY : MOUNT_COPY;
}

static unsigned size_of(enum path_member member)
{
	return member == DENTRY_SEQ || member == DENTRY_NAME_LEN ? sizeof(uint32_t) : KERNEL_WORD;
}

void emit_copy_members(const struct dentry_walk *walk, enum path_member first,
		       enum path_member last)
{
	int start = INT16_MAX, end = 0;

	for (enum path_member member = first; member <= last; member++) {
		start = MIN(start, walk_offset(walk, member) & -KERNEL_WORD);
		end = MAX(end, walk_offset(walk, member) + (int)size_of(member));
	}
	emit_address(walk->code, R1, SCRATCH, copy_of(first) + start);
	emit_constant(walk->code, R2, end - start);
	emit_address(walk->code, R3, R3, start);
	emit_call(walk->code, BPF_FUNC_probe_read_kernel);
}

void emit_copied(const struct dentry_walk *walk, enum bpf_register to, enum path_member member)
{
	emit_load(walk->code, size_of(member), to, SCRATCH,
		  copy_of(member) + walk_offset(walk, member));
}

void emit_take_room(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	EMIT_GET(code, R0, LEFT);
	emit_alu(code, BPF_SUB, R0, R2);
	emit_exit_unless(code, BPF_JLE, R0, MOST_STRING_BYTES, walk->cut);
	EMIT_SET(code, LEFT, R0);
	EMIT_GET(code, R1, header.values_size);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_exit_unless(code, BPF_JLE, R0, (int32_t)walk->request->end, walk->request->fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, R0);
}

void emit_put_text(struct code *code, const char *text)
{
	for (int i = 0; text[i]; i++)
		emit_store_constant(code, 1, R1, i, text[i]);
}

void emit_prepend(const struct dentry_walk *walk, const char *text)
{
	emit_constant(walk->code, R2, strlen(text));
	emit_take_room(walk);
	emit_put_text(walk->code, text);
}

void emit_prepend_string(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	const int most = MOST_DENTRY_BYTES + MOST_MOUNT_BYTES;

	emit_address(code, R1, SCRATCH, DENTRY_COPY);
	emit_constant(code, R2, most);
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_address(code, R2, R0, -1);
	emit_exit_unless(code, BPF_JLT, R2, most - 1, walk->request->fault);
	emit_take_room(walk);
	emit_address(code, R3, SCRATCH, DENTRY_COPY);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

void emit_prepend_number(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label done = code_label(code);
	struct loop loop = emit_loop(code, MOST_DIGITS);

	emit_constant(code, R2, 1);
	emit_take_room(walk);
	emit_move(code, R0, R3);
	emit_alu_constant(code, BPF_MOD, R0, 10);
	emit_alu_constant(code, BPF_ADD, R0, '0');
	emit_store(code, 1, R1, 0, R0);
	emit_alu_constant(code, BPF_DIV, R3, 10);
	emit_exit_unless(code, BPF_JNE, R3, 0, done);
	emit_loop_end(code, &loop);
	code_place(code, done);
}
