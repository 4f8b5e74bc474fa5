/* What a program's file says of how it is linked: where its stubs lead, and what it runs beside. */
#pragma once

#include "resolver/site/flow.h"

struct linkage;

/* Where a stub of the procedure linkage table jumps. */
struct destination {
	const char *name; /* lasts as long as the linkage; empty if it has none */
	uint64_t address; /* of this file's own definition, or 0 */
	bool is_resolver; /* that address is an IFUNC's, which chooses the real one */
};

/* The image is a program's. */
struct linkage *linkage_new(struct image *image);
void linkage_free(struct linkage *linkage);
DEFINE_OWNED(linkage, linkage_free)

/* NULL unless the code at the address only jumps through a slot that the loader fills. */
const struct destination *linkage_follow(struct linkage *linkage, uint64_t address);

/* NULL unless the loader fills the word at that address with a function's. */
const struct destination *linkage_slot(const struct linkage *linkage, uint64_t slot);

/* Whether it is a program that runs with the C library alone, and asks it for no unwinding. */
bool linkage_is_closed(const struct linkage *linkage);

/* The function that holds an address by the unwinder's table, which a stripped file keeps. */
bool linkage_function_at(const struct linkage *linkage, uint64_t address, struct span *span);
