/*
 * A dentry can be seen through any mount of its file system whose root is at it or above it. This
 * takes the first such mount in the task's mount namespace: it tries that of the task's root, and
 * then those on the superblock's list.
 *
 * One loop does both: each round climbs to a parent, or else begins again with the next mount.
 */
#include "fs/engine/compile/path/find_mount.h"

#include "fs/engine/bpf/loop.h"

#define MOST_ROUNDS 128

#define NAMESPACE work[OWN_VARIABLES]
#define ANCESTOR work[OWN_VARIABLES + 1]
#define LINK work[OWN_VARIABLES + 2] /* where the pointer to the next mount is */
#define MOVES_ON work[OWN_VARIABLES + 3]

/* Sets MOVES_ON if the mount is of no use, and leaves if it is the one. */
static void emit_try_mount(const struct dentry_walk *walk, struct label found)
{
	struct code *code = walk->code;

	EMIT_GET(code, R3, MOUNT);
	emit_copy_members(walk, MOUNT_ROOT, MOUNT_NS);
	emit_copied(walk, R1, MOUNT_NS);
	EMIT_GET(code, R0, NAMESPACE);
	emit_alu(code, BPF_XOR, R1, R0);
	emit_copied(walk, R2, MOUNT_SB);
	emit_copied(walk, R0, DENTRY_SB);
	emit_alu(code, BPF_XOR, R2, R0);
	emit_alu(code, BPF_OR, R1, R2);
	EMIT_SET(code, MOVES_ON, R1);
	emit_copied(walk, R2, MOUNT_ROOT);
	EMIT_GET(code, R3, ANCESTOR);
	emit_alu(code, BPF_XOR, R2, R3);
	emit_alu(code, BPF_OR, R1, R2);
	emit_exit_unless(code, BPF_JNE, R1, 0, found);
}

/* With ANCESTOR in R3. Makes MOVES_ON 0 or 1. */
static void emit_climb(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_read_member(walk, R1, R3, DENTRY_PARENT);
	EMIT_GET(code, R2, ANCESTOR);
	emit_alu(code, BPF_XOR, R2, R1);
	emit_is_zero(code, R2);
	EMIT_GET(code, R3, MOVES_ON);
	emit_alu(code, BPF_OR, R2, R3);
	emit_is_nonzero(code, R2);
	EMIT_SET(code, MOVES_ON, R2);
	emit_move(code, R3, DENTRY);
	emit_choose(code, R1, R2, R3);
	EMIT_SET(code, ANCESTOR, R1);
}

/* The list ends in NULL, or at its head. */
static void emit_next_mount(const struct dentry_walk *walk, struct label none)
{
	struct code *code = walk->code;

	EMIT_GET(code, R3, LINK);
	emit_address(code, R3, R3, -walk_offset(walk, SB_MOUNTS));
	emit_read_member(walk, R4, R3, SB_MOUNTS);
	EMIT_GET(code, R5, MOVES_ON);
	emit_copied(walk, R1, DENTRY_SB);
	emit_address(code, R1, R1, walk_offset(walk, SB_MOUNTS));
	emit_alu(code, BPF_XOR, R1, R4);
	emit_is_zero(code, R1);
	emit_move(code, R2, R4);
	emit_is_zero(code, R2);
	emit_alu(code, BPF_OR, R1, R2);
	emit_alu(code, BPF_MUL, R1, R5);
	emit_exit_unless(code, BPF_JEQ, R1, 0, none);

	emit_address(code, R4, R4, -walk_offset(walk, MOUNT_LISTED));
	emit_address(code, R3, R4, walk_offset(walk, MOUNT_NEXT));
	EMIT_GET(code, R1, MOUNT);
	emit_choose(code, R1, R5, R4);
	EMIT_SET(code, MOUNT, R1);
	EMIT_GET(code, R1, LINK);
	emit_choose(code, R1, R5, R3);
	EMIT_SET(code, LINK, R1);
}

void emit_find_mount(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label found = code_label(code), none = code_label(code);

	EMIT_SET(code, ANCESTOR, DENTRY);
	emit_copied(walk, R1, DENTRY_SB);
	emit_address(code, R1, R1, walk_offset(walk, SB_MOUNTS));
	EMIT_SET(code, LINK, R1);
	EMIT_GET(code, R3, ROOT_MOUNT);
	EMIT_SET(code, MOUNT, R3);
	emit_read_member(walk, R1, R3, MOUNT_NS);
	EMIT_SET(code, NAMESPACE, R1);
	emit_exit_unless(code, BPF_JNE, R1, 0, none);

	struct loop loop = emit_loop(code, MOST_ROUNDS);
	emit_try_mount(walk, found);
	emit_climb(walk);
	emit_next_mount(walk, none);
	emit_loop_end(code, &loop);
	code_place(code, none);
	EMIT_SET_CONSTANT(code, MOUNT, 0);
	code_place(code, found);
}
