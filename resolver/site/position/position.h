/*
 * A position is an instruction at which a probe must be for a point to be seen in one copy. It
 * becomes a site of the plan once it is known what to read there.
 */
#pragma once

#include "resolver/site/code/pc_range.h"
#include "resolver/site/copy/code_cache.h"
#include "resolver/value/common/pc_context.h"

struct position {
	const struct copy *copy;
	uint64_t address;
	enum pc_kind pc_kind;
	enum site_role role;
	unsigned line;
	uint64_t moved_from;	       /* if set, the values are those of this address */
	struct register_deltas deltas; /* how the registers differ from there */
	bool is_late;		 /* moved past an instruction that may have changed a register */
	bool is_in_caller;	 /* on a call of the copy, or just after one */
	bool is_in_callee;	 /* a return instruction of a function that the copy tail-calls */
	bool shares_frame;	 /* any return of a copy that has some of those, or its SITE_TAIL */
	bool filters_callers;	 /* the known calls of the copy's twins are no events */
	struct instruction insn; /* for PC_RETURNING */
	struct pc_range skipped_caller; /* a call from here is no event */
};

/* The positions that have been found so far for a point. */
struct position_set {
	GArray *positions; /* struct position */
	GPtrArray *notes;  /* char: what they do not see, for the probe's info */
	struct code_cache cache;
};

struct position_set *position_set_new(void);
void position_set_free(struct position_set *set);
DEFINE_OWNED(position_set, position_set_free)

void position_set_note(struct position_set *set, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Adds a position, moved if need be to the nearest instruction that always runs with it and takes
 * a probe. Refuses one that the kernel would refuse, or would run wrongly.
 */
bool position_set_add(struct position_set *set, struct position position, GError **error);
bool position_set_add_all(struct position_set *set, const GArray *positions, GError **error);
