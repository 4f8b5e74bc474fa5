/* Compares an address that is in the scratch and has not faulted. */
#pragma once

#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/event/address_text.h"

/* As field_value_is_in_network. */
void emit_is_in_network(struct code *code, const struct side *side, const struct ip_prefix *network,
			struct outcomes outcomes);
