/* Compiles the noting of whose addresses a site's :symstr fields hold. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/common/state.h"

/* Sets the `process` of the scratch's values, once the fields are read; if the site has one. */
void emit_process(struct code *code, const struct engine *engine, const struct plan *plan,
		  const struct site *site);
