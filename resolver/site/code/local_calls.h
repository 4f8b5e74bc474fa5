/* The direct callers of a program's static functions. */
#pragma once

#include "arch/common/code.h"
#include "resolver/symbol/image.h"

struct local_call {
	uint64_t target;
	uint64_t from;
	uint8_t size; /* of the instruction; 0 for a jump */
};

/* The calls and jumps to a function from outside it. They last as long as the image. */
const struct local_call *local_calls_to(struct image *image, const struct symbol *function,
					size_t *count);

/* A function's code, which is empty if it cannot be read. The caller frees `*bytes`. */
struct machine_code symbol_code(struct image *image, const struct symbol *function,
				uint8_t **bytes);
