/* Compiles all that one site does with a hit, short of sending the record. */
#pragma once

#include "fs/engine/compile/filter/filter_code.h"
#include "fs/engine/compile/parts.h"

/* Whether a hit of such a site can send a record. */
static inline bool site_sends(enum site_role role)
{
	return role != SITE_CALL_BEGIN && !site_is_auxiliary(role);
}

/* How much one site's values may take, so that the plan's largest record has at most `bytes`. */
unsigned room_for_values(const struct plan *plan, enum stack_kind stack, size_t bytes);

/*
 * The code begins with the scratch's header filled in. If the site can send, it ends with R0 saying
 * whether the scratch has a record to be sent. Sets `share` if the code applies a filter.
 */
struct code *site_code(const struct program_parts *parts, unsigned site, enum filter_share *share);

/* Adds to that record what takes the same code at every site, and sends it. */
void emit_send(struct code *code, const struct program_parts *parts);
