/*
 * The processes of a pid scope, in a table that programs consult. The daemon enters those that
 * there are at first. From then on, a program that the kernel runs at each fork decides anew about
 * the child's pid before the child has run. So no child is missed, and no pid is ever stale.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"
#include "fs/system/scope.h"

/*
 * Those who ask for one scope share a table. So a change of settings keeps the descendants whose
 * parents have exited, which /proc no longer connects with the process. Borrows both. Waits.
 */
struct members *members_acquire(const struct engine *engine, const struct scope *scope,
				GError **error);
void members_release(struct members *members);

/* Keeps R6 to R9. */
void emit_unless_member(struct code *code, const struct members *members, struct label target);

/* Why the table may be wrong, or NULL. */
const char *members_fault(const struct members *members);
