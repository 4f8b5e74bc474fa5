/*
 * One loop climbs from the task's cgroup and notes where the names are, and another copies those in
 * the reverse order. As in /proc, a path starts at the root of the daemon's cgroup namespace, and
 * has a `/..` for each level that it must first go up from there.
 */
#include "fs/engine/compile/value/cgroup_code.h"

#include "fs/engine/scope/kernel_reader.h"

#define ROUNDS R8 /* of a loop, which the verifier wants counted */
#define NODE R9

/* In the scratch, where the verifier does not track them, so that its paths meet. */
#define NAMES work[0]
#define DEPTH work[DEEPEST_CGROUP]
#define LEVELS_UP work[DEEPEST_CGROUP + 1]
#define LENGTH work[DEEPEST_CGROUP + 2]
#define ROOM work[DEEPEST_CGROUP + 3]
#define CGROUP_ID work[DEEPEST_CGROUP + 4]

#define COPY (-(int)sizeof(struct node_link)) /* on the stack */

static const char up[] = "/..";
#define UP_LENGTH ((int)sizeof(up) - 1)

static void emit_copy(struct code *code, int offset, unsigned size, struct label fault)
{
	emit_kernel_copy(code, COPY, NODE, offset, size);
	emit_branch_constant(code, BPF_JNE, R0, 0, fault);
}

static void emit_own_node(struct code *code, const struct cgroup_layout *layout, struct label fault)
{
	emit_call(code, BPF_FUNC_get_current_task);
	emit_move(code, NODE, R0);
	for (size_t i = 0; i < G_N_ELEMENTS(layout->way); i++) {
		emit_copy(code, layout->way[i], KERNEL_WORD, fault);
		emit_load(code, KERNEL_WORD, NODE, R10, COPY);
	}
}

/* Into `to`: the address of NAMES plus as many words as `index`, which it spoils. */
static void emit_name_place(struct code *code, enum bpf_register to, enum bpf_register index)
{
	emit_alu_constant(code, BPF_MUL, index, KERNEL_WORD);
	emit_address(code, to, SCRATCH, IN_SCRATCH(NAMES));
	emit_alu(code, BPF_ADD, to, index);
}

/* Sets NAMES, DEPTH and LEVELS_UP. */
static void emit_climb(struct code *code, const struct cgroup_layout *layout, struct label fault)
{
	struct label again = code_label(code), arrived = code_label(code);

	emit_constant(code, ROUNDS, 0);
	code_place(code, again);
	EMIT_SET(code, DEPTH, ROUNDS);
	for (unsigned i = 0; i < MAX(layout->root_count, 1); i++) {
		EMIT_SET_CONSTANT(code, LEVELS_UP, (int32_t)i);
		emit_constant(code, R1, layout->roots[i]);
		emit_branch(code, BPF_JEQ, NODE, R1, arrived);
	}
	emit_branch_constant(code, BPF_JGE, ROUNDS, DEEPEST_CGROUP, fault);
	emit_copy(code, layout->link, sizeof(struct node_link), fault);
	emit_move(code, R0, ROUNDS);
	emit_name_place(code, R1, R0);
	emit_load(code, KERNEL_WORD, R0, R10, COPY + (int)offsetof(struct node_link, name));
	emit_store(code, KERNEL_WORD, R1, 0, R0);
	emit_load(code, KERNEL_WORD, NODE, R10, COPY + (int)offsetof(struct node_link, parent));
	emit_alu_constant(code, BPF_ADD, ROUNDS, 1);
	emit_jump(code, again);
	code_place(code, arrived);
}

/* Into R1: where the byte at that distance into the path goes. Spoils `distance`. */
static void emit_place(struct code *code, enum bpf_register distance, const struct path_room *room)
{
	EMIT_GET(code, R1, header.values_size);
	emit_alu(code, BPF_ADD, distance, R1);
	emit_branch_constant(code, BPF_JGT, distance, (int32_t)room->end, room->fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, distance);
}

/* Sets ROOM and LENGTH. Its first slash is the whole of the root's path. */
static void emit_beginning(struct code *code, const struct cgroup_layout *layout,
			   const struct path_room *room)
{
	struct label is_bounded = code_label(code);
	int most_ups = layout->root_count > 1 ? (int)layout->root_count - 1 : 0;

	emit_constant(code, R0, 0);
	emit_place(code, R0, room);
	for (int i = 0; i < MAX(most_ups * UP_LENGTH, 1); i++)
		emit_store_constant(code, 1, R1, i, up[i % UP_LENGTH]);
	emit_constant(code, R1, room->end);
	emit_alu(code, BPF_SUB, R1, R0);
	emit_branch_constant(code, BPF_JLE, R1, (int32_t)room->most, is_bounded);
	emit_constant(code, R1, room->most);
	code_place(code, is_bounded);
	EMIT_SET(code, ROOM, R1);
	EMIT_GET(code, R0, LEVELS_UP);
	emit_alu_constant(code, BPF_MUL, R0, UP_LENGTH);
	EMIT_SET(code, LENGTH, R0);
}

/* It stops once LENGTH is past ROOM. The helper counts a NUL, which stands for the slash. */
static void emit_names(struct code *code, const struct path_room *room)
{
	struct label again = code_label(code), done = code_label(code);

	emit_constant(code, ROUNDS, 0);
	code_place(code, again);
	EMIT_GET(code, R0, DEPTH);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_branch_constant(code, BPF_JGE, ROUNDS, DEEPEST_CGROUP, done);
	emit_alu_constant(code, BPF_SUB, R0, 1);
	EMIT_SET(code, DEPTH, R0);
	emit_alu_constant(code, BPF_AND, R0, DEEPEST_CGROUP - 1);
	emit_name_place(code, R3, R0);
	emit_load(code, KERNEL_WORD, R3, R3, 0);

	EMIT_GET(code, R0, LENGTH);
	EMIT_GET(code, R2, ROOM);
	emit_alu(code, BPF_SUB, R2, R0);
	emit_branch_constant(code, BPF_JGT, R2, (int32_t)room->most, done);
	emit_alu_constant(code, BPF_ADD, R2, 1);
	emit_place(code, R0, room);
	emit_store_constant(code, 1, R1, 0, '/');
	emit_alu_constant(code, BPF_ADD, R1, 1);
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_branch_constant(code, BPF_JSLE, R0, 0, room->fault);

	EMIT_GET(code, R1, LENGTH);
	emit_alu(code, BPF_ADD, R1, R0);
	EMIT_SET(code, LENGTH, R1);
	emit_alu_constant(code, BPF_ADD, ROUNDS, 1);
	emit_jump(code, again);
	code_place(code, done);
}

static void emit_length(struct code *code, const struct path_room *room)
{
	struct label has_names = code_label(code);

	EMIT_GET(code, R1, LENGTH);
	emit_branch_constant(code, BPF_JNE, R1, 0, has_names);
	emit_constant(code, R1, 1);
	code_place(code, has_names);
	EMIT_GET(code, R0, ROOM);
	emit_branch(code, BPF_JGT, R1, R0, room->cut);
	emit_move(code, R0, R1);
}

/* RCU keeps a cgroup that the task leaves meanwhile, but not while a sleepable program runs. */
void emit_cgroup_path(struct code *code, const struct compilation *compilation,
		      struct path_room room)
{
	if (compilation->is_sleepable) {
		emit_call(code, BPF_FUNC_get_current_cgroup_id);
		EMIT_SET(code, CGROUP_ID, R0);
	}
	emit_own_node(code, &compilation->cgroup, room.fault);
	emit_climb(code, &compilation->cgroup, room.fault);
	emit_beginning(code, &compilation->cgroup, &room);
	emit_names(code, &room);
	if (compilation->is_sleepable) {
		emit_call(code, BPF_FUNC_get_current_cgroup_id);
		EMIT_GET(code, R1, CGROUP_ID);
		emit_branch(code, BPF_JNE, R0, R1, room.fault);
	}
	emit_length(code, &room);
}
