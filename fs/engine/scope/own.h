/* No probe records what probefs does itself: in the daemon, the supervisor or a parser. */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"
#include "resolver/plan/plan.h"

/* Call it in the daemon, once the engine has its supervisor. */
struct own *own_new(const struct engine *engine, unsigned parsers, GError **error);
void own_free(struct own *own);

/* Where the parsers' pids are to be kept, with 0 for none. Running programs see each change. */
pid_t *own_parser_pids(const struct own *own);

/* Takes an id in the daemon's pid namespace. */
bool own_has_thread(const struct own *own, pid_t thread);

/* Call it before the next two for a plan of this kind. */
bool own_prepare(struct own *own, enum plan_kind kind, GError **error);

/* Jumps if probefs itself has caused this hit of the event. Keeps R6 to R9. */
void emit_if_own(struct code *code, const struct own *own, enum plan_kind kind, const char *event,
		 struct label target);

/* Once it is prepared for the kernel. */
const struct interrupts *own_interrupts(const struct own *own);

/* What else is left out with those hits, or NULL. */
const char *own_blind_spot(const struct own *own, enum plan_kind kind);
