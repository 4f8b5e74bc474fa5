/* Compiles the reading of an array of strings that ends in NULL. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"

/* A longer list is cut. */
#define MOST_LISTED_STRINGS 128

struct string_list_request {
	const struct compilation *compilation;
	const struct field *field;
	unsigned end;	   /* of its room, in the block */
	int status_offset; /* in the scratch; it is set to VALUE_CUT or VALUE_PARTIAL */
	struct label fault;
};

/*
 * Takes the array's address in R0. Writes the list as fs/record/string_list.h has it, at the
 * scratch's `header.values_size`, which it does not raise, and leaves its length in R0.
 */
void emit_string_list(struct code *code, const struct string_list_request *request);
