/* Compiles the reading of a FIELD_STRING with STYLE_IP or STYLE_SOCKADDR. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"

/*
 * Puts its bytes at the scratch's `header.values_size` and leaves their number in R0. Jumps to
 * `fault` if they are no address, cannot be read, or would not fit before `end`.
 */
void emit_network_address(struct code *code, const struct compilation *compilation,
			  const struct site *site, const struct field *field, unsigned end,
			  struct label fault);
