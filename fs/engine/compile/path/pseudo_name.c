/*
 * A dentry with a d_dname operation is named by that function, which a program cannot call. These
 * are the names that the kernel's few such functions give.
 */
#include "fs/engine/compile/path/pseudo_name.h"

#include <linux/magic.h>

#ifndef PID_FS_MAGIC
#define PID_FS_MAGIC 0x50494446
#endif

#define MAGIC work[OWN_VARIABLES]
#define INODE work[OWN_VARIABLES + 1]

/* A namespace's file can be mounted, and then has the path of that mount. */
static void emit_test(const struct dentry_walk *walk, struct label ordinary)
{
	struct code *code = walk->code;

	emit_copied(walk, R3, DENTRY_OP);
	emit_branch_constant(code, BPF_JEQ, R3, 0, ordinary);
	emit_read_member(walk, R1, R3, OP_DNAME);
	emit_branch_constant(code, BPF_JEQ, R1, 0, ordinary);
	if (walk->request->layout->is_of_dentry)
		return;
	emit_copied(walk, R1, MOUNT_ROOT);
	emit_branch(code, BPF_JEQ, R1, DENTRY, ordinary);
}

/* Jumps to the label that it returns, which is yet to be placed, in any other file system. */
static struct label emit_case(const struct dentry_walk *walk, int32_t magic)
{
	struct label other = code_label(walk->code);

	EMIT_GET(walk->code, R0, MAGIC);
	emit_branch_constant(walk->code, BPF_JNE, R0, magic, other);
	return other;
}

static void emit_finish(const struct dentry_walk *walk, const char *beginning)
{
	emit_prepend(walk, beginning);
	emit_jump(walk->code, walk->whole);
}

static void emit_fixed_case(const struct dentry_walk *walk, int32_t magic, const char *beginning)
{
	struct label other = emit_case(walk, magic);

	emit_finish(walk, beginning);
	code_place(walk->code, other);
}

static void emit_own_name(const struct dentry_walk *walk)
{
	emit_copied(walk, R3, DENTRY_NAME);
	emit_prepend_string(walk);
}

static void emit_numbered(const struct dentry_walk *walk)
{
	struct code *code = walk->code;

	emit_copied(walk, R3, DENTRY_INODE);
	EMIT_SET(code, INODE, R3);
	emit_prepend(walk, "]");
	emit_read_member(walk, R3, R3, INODE_INO);
	emit_branch_constant(code, BPF_JNE, R0, 0, walk->request->fault);
	emit_prepend_number(walk);
	emit_prepend(walk, ":[");
	emit_fixed_case(walk, PIPEFS_MAGIC, "pipe");
	emit_fixed_case(walk, SOCKFS_MAGIC, "socket");
	EMIT_GET(code, R3, INODE);
	emit_read_member(walk, R3, R3, INODE_PRIVATE);
	emit_read_member(walk, R3, R3, NS_OPS);
	emit_read_member(walk, R3, R3, NS_OPS_NAME);
	emit_prepend_string(walk);
	emit_jump(code, walk->whole);
}

void emit_pseudo_name(const struct dentry_walk *walk)
{
	struct code *code = walk->code;
	struct label ordinary = code_label(code), numbered = code_label(code);

	emit_test(walk, ordinary);
	emit_copied(walk, R3, DENTRY_SB);
	emit_read_member(walk, R1, R3, SB_MAGIC);
	EMIT_SET(code, MAGIC, R1);
	emit_branch_constant(code, BPF_JEQ, R1, PIPEFS_MAGIC, numbered);
	emit_branch_constant(code, BPF_JEQ, R1, SOCKFS_MAGIC, numbered);
	emit_branch_constant(code, BPF_JEQ, R1, NSFS_MAGIC, numbered);
	emit_fixed_case(walk, PID_FS_MAGIC, "anon_inode:[pidfd]");
	emit_fixed_case(walk, DMA_BUF_MAGIC, "/dmabuf:");

	struct label other = emit_case(walk, ANON_INODE_FS_MAGIC);
	emit_own_name(walk);
	emit_finish(walk, "anon_inode:");

	code_place(code, other); /* simple_dname, as of a memfd */
	emit_prepend(walk, DELETED);
	emit_own_name(walk);
	emit_finish(walk, "/");

	code_place(code, numbered);
	emit_numbered(walk);
	code_place(code, ordinary);
}
