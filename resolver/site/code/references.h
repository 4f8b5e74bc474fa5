/* Who calls a function of a program, where the file alone can prove that there is nobody else. */
#pragma once

#include "arch/common/code.h"
#include "resolver/symbol/image.h"

struct reference {
	uint64_t function;
	uint64_t from;
	uint8_t size;	  /* of the instruction */
	uint8_t transfer; /* TRANSFER_NONE where the address is taken */
};

/* Those that were found (struct reference) to a symbol of a program whose machine is known. */
GArray *references_to(struct image *image, uint64_t function);

/*
 * Every direct call of a function, and every jump to its start from another symbol, as struct
 * reference. NULL if it may be reached in another way: it is exported, or its address is taken.
 */
GArray *all_callers(struct image *image, uint64_t function);
