/* Compiles all that one site does with a hit, short of sending the record. */
#pragma once

#include "fs/engine/compile/filter/filter_code.h"
#include "fs/engine/compile/parts.h"

/* Whether a hit of such a site can send a record. */
static inline bool site_sends(const struct site *site)
{
	return (site->role != SITE_CALL_BEGIN || site->graph) && !site_is_auxiliary(site->role);
}

/* How much one site's values may take, so that the plan's largest record has at most `bytes`. */
unsigned room_for_values(const struct plan *plan, enum stack_kind stack, size_t bytes);

/* How large a record can get of a plan that pairs nothing. */
unsigned most_record_bytes(const struct compilation *compilation, enum stack_kind stack);

/*
 * Once the scratch has its header: names the site there, and jumps to `idle` if the hit belongs to
 * no call of its function.
 */
void emit_site_head(struct code *code, const struct program_parts *parts, unsigned index,
		    struct label idle);

/*
 * What follows that. A site that sends goes on with a record in the scratch, or jumps to `nothing`.
 * Sites that read alike get the same code. Returns how much of a filter it applies.
 */
enum filter_share emit_site_body(struct code *code, const struct program_parts *parts,
				 unsigned index, struct label nothing);

/* Adds to that record what takes the same code at every site, and sends it. A start keeps it. */
void emit_send(struct code *code, const struct program_parts *parts);
