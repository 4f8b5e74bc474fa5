/* Compiles the reading of all that a site shows. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"
#include "fs/record/values.h"

/*
 * Writes the block of fs/record/values.h at the scratch's `values`, and sets `header.values_size`
 * and `size`. A value that cannot be had costs only itself.
 */
void emit_values(struct code *code, const struct compilation *compilation, const struct site *site);

/* The part of that for one field that has a value. A string's bytes may reach up to `end`. */
void emit_field(struct code *code, const struct compilation *compilation, const struct site *site,
		const struct field *field, const struct record_value *value, unsigned end);

/* Whether some field can be longer than MOST_STRING_BYTES, and so needs a wide scratch. */
bool has_long_buffers(const struct plan *plan);

/* How large the site's block gets if no string is cut for lack of room in it. */
unsigned values_most_bytes(const struct plan *plan, const struct site *site);
