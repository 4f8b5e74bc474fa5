/* Compiles the reading of a string, or of an array that has a length. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"
#include "fs/record/values.h"

/* How many bytes the field can add after the block's fixed part. 0 unless its size varies. */
unsigned string_most_bytes(const struct field *field);

/*
 * Adds its bytes at the scratch's `header.values_size`, which it raises to no more than `end`, and
 * sets the value and its status. Or else it jumps to `fault`.
 */
void emit_string(struct code *code, const struct compilation *compilation, const struct site *site,
		 const struct field *field, const struct record_value *value, unsigned end,
		 struct label fault);
