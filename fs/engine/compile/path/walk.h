/*
 * What the parts of a path's code share. A path is found from its last name to its first, so it is
 * written backwards from the end of its room, and moved to the beginning when it is whole.
 */
#pragma once

#include "fs/engine/compile/path/path_request.h"

#define DELETED " (deleted)"

#define DENTRY R9

/* In the scratch, where the verifier does not track them, so that its paths meet. */
#define DENTRY_COPY IN_SCRATCH(work) /* each member lies at its own offset */
#define MOUNT_COPY (DENTRY_COPY + MOST_DENTRY_BYTES)
#define FIRST_VARIABLE ((MOST_DENTRY_BYTES + MOST_MOUNT_BYTES) / sizeof(uint64_t))
#define MOUNT work[FIRST_VARIABLE] /* a struct mount; 0 if the dentry has none */
#define ROOT_MOUNT work[FIRST_VARIABLE + 1]
#define ROOT_DENTRY work[FIRST_VARIABLE + 2] /* 0 once the task has given up its root */
#define ROOM work[FIRST_VARIABLE + 3]
#define LEFT work[FIRST_VARIABLE + 4]	      /* the bytes of the room that are still free */
#define BEFORE_NAMES work[FIRST_VARIABLE + 5] /* as many were */
#define SPOILT work[FIRST_VARIABLE + 6]	      /* not 0 if the text cannot be trusted */
#define OWN_VARIABLES (FIRST_VARIABLE + 7)    /* from here on, each part has its own */

struct dentry_walk {
	struct code *code;
	const struct path_request *request;
	struct label whole;
	struct label cut;
};

int walk_offset(const struct dentry_walk *walk, enum path_member member);

/* to = the word at that member of the struct at `base`, or 0. R0 is 0 if it was read. */
void emit_read_member(const struct dentry_walk *walk, enum bpf_register to, enum bpf_register base,
		      enum path_member member);

/*
 * Copies those members of the dentry or the mount that R3 points to. R0 is 0 if that worked, and
 * otherwise they are zeros.
 */
void emit_copy_members(const struct dentry_walk *walk, enum path_member first,
		       enum path_member last);

/* Loads a member that was copied. */
void emit_copied(const struct dentry_walk *walk, enum bpf_register to, enum path_member member);

/* Takes R2 bytes before the text, and leaves their address in R1; or the path is cut. Keeps R2. */
void emit_take_room(const struct dentry_walk *walk);

void emit_prepend(const struct dentry_walk *walk, const char *text);

/* The kernel's string at R3, of which it spoils the copies. */
void emit_prepend_string(const struct dentry_walk *walk);

/* The number in R3, in decimal. */
void emit_prepend_number(const struct dentry_walk *walk);

/* Stores text at R1. */
void emit_put_text(struct code *code, const char *text);
