/* What a program's file says of its dynamic linking, and of its functions if it is stripped. */
#pragma once

#include "arch/common/code.h"
#include "resolver/site/code/pc_range.h"
#include "resolver/symbol/image.h"

struct linkage;

/* The function whose address the loader puts in a GOT slot, for a PLT stub to jump to. */
struct plt_target {
	const char *name; /* lasts as long as the linkage; empty if it has none */
	uint64_t address; /* of this file's own definition, or 0 */
	bool is_resolver; /* that address is an IFUNC's, which chooses the real one */
};

/* The image is a program's. */
struct linkage *linkage_new(struct image *image);
void linkage_free(struct linkage *linkage);
DEFINE_OWNED(linkage, linkage_free)

/* NULL unless the code at the address only jumps through a slot that the loader fills. */
const struct plt_target *linkage_follow(struct linkage *linkage, uint64_t address);

/* NULL unless the loader fills the word at that address with a function's. */
const struct plt_target *linkage_slot(const struct linkage *linkage, uint64_t slot);

/* The word that a call or jump at the start of the code goes through, on any machine; or 0. */
uint64_t linkage_slot_in(const struct linkage *linkage, struct machine_code code);
uint64_t linkage_stub_slot(const struct linkage *linkage, uint64_t address);

/* The same of the call that ends the code, where the machine has `call_offset`. */
uint64_t linkage_slot_before(const struct linkage *linkage, struct machine_code code);

/*
 * As linkage_slot, but NULL for a variable, which the program may change. It also knows the slots
 * that have a function of the file itself, and no name.
 */
const struct plt_target *linkage_got_slot(struct linkage *linkage, uint64_t slot);

/* Whether it is a program that runs with the C library alone, and asks it for no unwinding. */
bool linkage_is_plain_c(const struct linkage *linkage);

/* The function that contains an address by .eh_frame, which a stripped file keeps. */
bool linkage_function_at(const struct linkage *linkage, uint64_t address, struct pc_range *range);
