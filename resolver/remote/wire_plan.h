/* A plan as bytes, for another process. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/remote/wire.h"

/*
 * All but its descriptor. It may be NULL. When read it is new, and the caller's even if the wire
 * broke.
 */
void wire_plan(struct wire *wire, struct plan **place);
