/*
 * The user chose the address, so it is never moved. It is checked to be the start of an
 * instruction, because a breakpoint inside one would change the program.
 */
#include "resolver/site/position/offset.h"

#include <inttypes.h>

static bool check_boundary(const struct flow *flow, const struct copy *copy, uint64_t offset,
			   GError **error)
{
	uint64_t address = copy->address + offset;

	if (flow_find(flow, address) >= 0)
		return true;
	for (int i = 0; i < flow->count; i++) {
		const struct instruction *insn = &flow->insns[i];

		if (address - insn->address < insn->size)
			return refuse(error, ERANGE,
				      "offset %" PRIu64
				      " is inside an instruction of %s; the nearest "
				      "start at %" PRIu64 " and %" PRIu64,
				      offset, copy->function, insn->address - copy->address,
				      insn->address + insn->size - copy->address);
	}
	return refuse(error, ERANGE,
		      "the code of %s cannot be decoded as far as offset %" PRIu64
		      "; choose an earlier one",
		      copy->function, offset);
}

bool positions_of_offset(struct position_set *set, const struct copy *copy, uint64_t offset,
			 GError **error)
{
	const struct image *image = copy->image;
	const struct outer_function *outer = outer_function_of(copy, &set->cache.outer);
	bool is_within = copy->symbol.size ? offset < copy->symbol.size
					   : ranges_contain(outer->ranges, copy->address + offset);

	if (offset && !is_within)
		return refuse(error, ERANGE,
			      "%s is %" PRIu32 " bytes long; choose a smaller offset",
			      copy->function, copy->symbol.size);
	if (outer->flow && !check_boundary(outer->flow, copy, offset, error))
		return false;

	/* With kprobes, the kernel checks for the start of an instruction itself. */
	if (!outer->flow && offset && (!image->in_kernel || offset % image->arch->code->alignment))
		return refuse(error, ERANGE,
			      "offset %" PRIu64
			      " of %s is not known to start an instruction; choose "
			      "one from a disassembly",
			      offset, copy->function);
	if (offset < (image->in_kernel ? image->arch->code->unnamed_kernel_entry
				       : copy_entry(copy) - copy->address))
		position_set_note(set,
				  "direct calls may enter %s past offset %" PRIu64
				  ", at its local entry; the entry point sees every call",
				  copy->function, offset);
	return position_set_add(
		set, (struct position){copy, copy->address + offset, .pc_kind = PC_OFFSET}, error);
}
