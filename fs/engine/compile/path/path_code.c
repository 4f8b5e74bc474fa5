/*
 * Each step goes from a dentry to its parent and adds its name, or from the root of a mount to its
 * mountpoint. The walk ends at the task's root. Where it cannot get there, the path says so at its
 * beginning, as that from getcwd does.
 *
 * A program can take no lock, so it reads a dentry's sequence count again after its name. A path
 * that was renamed just then is `?`.
 */
#include "fs/engine/compile/path/path_code.h"

#include "fs/engine/bpf/loop.h"
#include "fs/engine/compile/path/find_mount.h"
#include "fs/engine/compile/path/pseudo_name.h"
#include "fs/record/values.h"

#define DOTS "..."
#define LEAST_ROOM 16

#define NEXT_DENTRY work[OWN_VARIABLES]

_Static_assert((MOST_STRING_BYTES & (MOST_STRING_BYTES - 1)) == 0, "a mask bounds a name");

/* Makes the address of a struct vfsmount that of the struct mount around it. */
static void emit_real_mount(const struct dentry_walk *walk, enum bpf_register mount)
{
	emit_address(walk->code, mount, mount, -walk_offset(walk, MOUNT_VFSMOUNT));
}

/* From the address in R0. An ERR_PTR cannot be read, and neither can a member behind one. */
static void emit_start(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_move(code, DENTRY, R0);
	if (!walk->request->layout->is_of_dentry) {
		emit_read_member(walk, R3, DENTRY, PATH_MNT);
		emit_real_mount(walk, R3);
		EMIT_SET(code, MOUNT, R3);
		emit_copy_members(walk, MOUNT_ROOT, MOUNT_ROOT);
		emit_branch_constant(code, BPF_JNE, R0, 0, walk->request->fault);
		emit_read_member(walk, DENTRY, DENTRY, PATH_DENTRY);
	}
	emit_move(code, R3, DENTRY);
	emit_copy_members(walk, DENTRY_SEQ, DENTRY_SB);
	emit_branch_constant(code, BPF_JNE, R0, 0, walk->request->fault);
	EMIT_SET_CONSTANT(code, SPOILT, 0);
}

static void emit_find_room(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_constant(code, R1, walk->request->end);
	EMIT_GET(code, R0, header.values_size);
	emit_alu(code, BPF_SUB, R1, R0);
	emit_branch_constant(code, BPF_JSLT, R1, LEAST_ROOM, walk->request->fault);
	emit_at_most(code, R1, MOST_STRING_BYTES);
	EMIT_SET(code, ROOM, R1);
	EMIT_SET(code, LEFT, R1);
}

static void emit_find_root(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_call(code, BPF_FUNC_get_current_task);
	emit_read_member(walk, R8, R0, TASK_FS);
	emit_address(code, R8, R8, walk_offset(walk, FS_ROOT));
	emit_read_member(walk, R1, R8, PATH_DENTRY);
	EMIT_SET(code, ROOT_DENTRY, R1);
	emit_read_member(walk, R1, R8, PATH_MNT);
	emit_real_mount(walk, R1);
	EMIT_SET(code, ROOT_MOUNT, R1);
}

/*
 * As d_unlinked, but a dentry that is still being looked up is not hashed either, and has no inode.
 * The word is stored in any case, if only behind the room.
 */
static void emit_deleted(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_copied(walk, R2, DENTRY_HASH_PPREV);
	emit_is_zero(code, R2);
	emit_copied(walk, R1, DENTRY_INODE);
	emit_is_nonzero(code, R1);
	emit_alu(code, BPF_MUL, R2, R1);
	emit_copied(walk, R1, DENTRY_PARENT);
	emit_alu(code, BPF_XOR, R1, DENTRY);
	emit_is_nonzero(code, R1);
	emit_alu(code, BPF_MUL, R2, R1);
	emit_alu_constant(code, BPF_MUL, R2, strlen(DELETED));
	emit_take_room(walk);
	emit_put_text(code, DELETED);
	EMIT_GET(code, R0, LEFT);
	EMIT_SET(code, BEFORE_NAMES, R0);
}

static void emit_leave_at_root(const struct dentry_walk *walk, struct label arrived)
{
	struct code *code = walk->code;

	EMIT_GET(code, R1, ROOT_MOUNT);
	EMIT_GET(code, R0, MOUNT);
	emit_alu(code, BPF_XOR, R1, R0);
	EMIT_GET(code, R0, ROOT_DENTRY);
	emit_alu(code, BPF_XOR, R0, DENTRY);
	emit_alu(code, BPF_OR, R0, R1);
	emit_exit_unless(code, BPF_JNE, R0, 0, arrived);
}

/* With R0 from a helper. */
static void emit_note_failure(struct code *code)
{
	EMIT_GET(code, R1, SPOILT);
	emit_alu(code, BPF_OR, R1, R0);
	EMIT_SET(code, SPOILT, R1);
}

/* Sets NEXT_DENTRY and MOUNT. R5 is 1 for a step to a parent, and 0 for one to a mountpoint. */
static void emit_find_step(const struct dentry_walk *walk, struct label top)
{
	struct code *code = walk->code;

	EMIT_GET(code, R3, MOUNT);
	emit_copy_members(walk, MOUNT_PARENT, MOUNT_ROOT);
	emit_move(code, R3, DENTRY);
	emit_copy_members(walk, DENTRY_SEQ, DENTRY_NAME);
	emit_note_failure(code);
	emit_copied(walk, R5, MOUNT_ROOT);
	emit_alu(code, BPF_XOR, R5, DENTRY);
	emit_is_nonzero(code, R5);

	emit_copied(walk, R1, MOUNT_MOUNTPOINT);
	emit_copied(walk, R0, DENTRY_PARENT);
	emit_choose(code, R1, R5, R0);
	EMIT_SET(code, NEXT_DENTRY, R1);
	emit_copied(walk, R2, MOUNT_PARENT);
	EMIT_GET(code, R3, MOUNT);
	emit_move(code, R0, R3);
	emit_choose(code, R2, R5, R0);
	EMIT_SET(code, MOUNT, R2);

	emit_alu(code, BPF_XOR, R1, DENTRY);
	emit_alu(code, BPF_XOR, R2, R3);
	emit_alu(code, BPF_OR, R1, R2);
	emit_exit_unless(code, BPF_JNE, R1, 0, top);
}

/* A step to a mountpoint adds no bytes, and stores the byte that is there in place of a slash. */
static void emit_add_name(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_copied(walk, R4, DENTRY_NAME_LEN);
	emit_alu(code, BPF_MUL, R4, R5);
	emit_move(code, R2, R4);
	emit_alu(code, BPF_ADD, R2, R5);
	emit_take_room(walk);
	emit_load(code, 1, R2, R1, 0);
	emit_constant(code, R0, '/');
	emit_choose(code, R2, R5, R0);
	emit_store(code, 1, R1, 0, R2);
	emit_alu_constant(code, BPF_ADD, R1, 1);
	emit_move(code, R2, R4);
	emit_alu_constant(code, BPF_AND, R2, MOST_STRING_BYTES - 1);
	emit_copied(walk, R3, DENTRY_NAME);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_note_failure(code);
}

/* The count is odd during a change. */
static void emit_check_name(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_read_member(walk, R0, DENTRY, DENTRY_SEQ);
	emit_copied(walk, R1, DENTRY_SEQ);
	emit_alu_constant(code, BPF_AND, R1, -2);
	emit_alu(code, BPF_XOR, R0, R1);
	emit_alu_constant(code, BPF_LSH, R0, 32);
	emit_note_failure(code);
}

static void emit_climb(const struct dentry_walk *walk, struct label arrived, struct label top)
{
	struct code *code = walk->code;
	struct loop loop = emit_loop(code, MOST_PATH_STEPS);

	emit_leave_at_root(walk, arrived);
	emit_find_step(walk, top);
	emit_add_name(walk);
	emit_check_name(walk);
	EMIT_GET(code, DENTRY, NEXT_DENTRY);
	emit_loop_end(code, &loop);
	emit_leave_at_root(walk, arrived);
	emit_jump(code, walk->cut);
}

static void emit_slash_if_empty(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label has_names = code_label(code);

	EMIT_GET(code, R0, LEFT);
	EMIT_GET(code, R1, BEFORE_NAMES);
	emit_branch(code, BPF_JNE, R0, R1, has_names);
	emit_prepend(walk, "/");
	code_place(code, has_names);
}

/* The path is one within the file system, which is named as in the kernel's log. */
static void emit_without_mount(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label has_mount = code_label(code);

	EMIT_GET(code, R0, MOUNT);
	emit_branch_constant(code, BPF_JNE, R0, 0, has_mount);
	emit_prepend(walk, "]");
	emit_read_member(walk, R3, DENTRY, DENTRY_SB);
	emit_address(code, R3, R3, walk_offset(walk, SB_ID));
	emit_prepend_string(walk);
	emit_prepend(walk, "[");
	emit_jump(code, walk->whole);
	code_place(code, has_mount);
}

/*
 * An exiting task gives up its root before its files are closed. For it, the top of a mount
 * namespace will do. A mount that is in none has NULL or an ERR_PTR there.
 */
static void emit_outside_root(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label unreachable = code_label(code);

	EMIT_GET(code, R0, ROOT_DENTRY);
	emit_branch_constant(code, BPF_JNE, R0, 0, unreachable);
	emit_copied(walk, R0, MOUNT_ROOT);
	emit_branch(code, BPF_JNE, R0, DENTRY, unreachable);
	EMIT_GET(code, R3, MOUNT);
	emit_read_member(walk, R1, R3, MOUNT_NS);
	emit_alu_constant(code, BPF_ADD, R1, MOST_ERRNO);
	emit_branch_constant(code, BPF_JGT, R1, MOST_ERRNO, walk->whole);
	code_place(code, unreachable);
	emit_prepend(walk, "(unreachable)");
	emit_jump(code, walk->whole);
}

/* R1 = the beginning of the room, plus R2. */
static void emit_in_room(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	EMIT_GET(code, R0, header.values_size);
	emit_alu(code, BPF_ADD, R0, R2);
	emit_branch_constant(code, BPF_JGT, R0, (int32_t)walk->request->end, walk->request->fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, R0);
}

/* If the room is full, the dots take the place of the first bytes. */
static void emit_dots(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_store_constant(code, 1, SCRATCH, walk->request->status_offset, VALUE_CUT);
	EMIT_GET(code, R2, LEFT);
	emit_move(code, R1, R2);
	emit_at_most(code, R1, strlen(DOTS));
	emit_alu(code, BPF_SUB, R2, R1);
	EMIT_SET(code, LEFT, R2);
	emit_in_room(walk);
	emit_put_text(code, DOTS);
}

/* The helper copies upwards, so the two places may overlap. */
static void emit_move_down(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	EMIT_GET(code, R0, SPOILT);
	emit_branch_constant(code, BPF_JNE, R0, 0, walk->request->fault);
	EMIT_GET(code, R4, LEFT);
	EMIT_GET(code, R8, ROOM);
	emit_alu(code, BPF_SUB, R8, R4);
	emit_branch_constant(code, BPF_JGT, R8, MOST_STRING_BYTES, walk->request->fault);
	emit_move(code, R2, R4);
	emit_in_room(walk);
	emit_move(code, R3, R1);
	emit_constant(code, R2, 0);
	emit_in_room(walk);
	emit_move(code, R2, R8);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_move(code, R0, R8);
}

void emit_path(struct code *code, const struct path_request *request)
{
	struct dentry_walk walk = {code, request, code_label(code), code_label(code)};
	struct label arrived = code_label(code), top = code_label(code);

	emit_start(&walk);
	emit_find_room(&walk);
	emit_pseudo_name(&walk);
	emit_find_root(&walk);
	if (request->layout->is_of_dentry)
		emit_find_mount(&walk);
	emit_deleted(&walk);
	emit_climb(&walk, arrived, top);

	code_place(code, top);
	emit_slash_if_empty(&walk);
	if (request->layout->is_of_dentry)
		emit_without_mount(&walk);
	emit_outside_root(&walk);

	code_place(code, arrived);
	emit_slash_if_empty(&walk);
	emit_jump(code, walk.whole);

	code_place(code, walk.cut);
	emit_dots(&walk);
	code_place(code, walk.whole);
	emit_move_down(&walk);
}
