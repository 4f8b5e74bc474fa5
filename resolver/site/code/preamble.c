/*
 * A function's first bytes are often not its own code. Toolchains put there a landing pad for
 * indirect calls, no-ops for a tracer to patch, a call to __fentry__, or on ppc64le two
 * instructions that only callers from other files run. Debug information may leave these out or
 * count from after them, so comparing its addresses with a symbol's needs their length.
 */
#include "resolver/site/code/preamble.h"

#include "arch/common/code.h"

bool is_only_padding(struct image *image, uint64_t start, uint64_t end)
{
	uint8_t bytes[LONGEST_PADDING];
	struct machine_code code = {bytes, end - start, start};
	struct instruction insn = {0};

	if (!image->arch || code.size > sizeof(bytes) ||
	    !image->ops->read_code(image, start, code.size, bytes))
		return false;
	for (; code.size; code = code_after(code, insn.size))
		if (!image->arch->code->decode(code, &insn) || insn.transfer != TRANSFER_NONE ||
		    (!insn.is_padding && code.address != start))
			return false;
	return true;
}

/* No call of a function's own comes before its prologue, so one that does is to __fentry__. */
uint64_t past_preamble(struct image *image, uint64_t entry)
{
	const struct symbol *symbol = symbols_at(image->symbols, entry);
	uint8_t bytes[LONGEST_PREAMBLE];
	struct machine_code code = {bytes, 0, entry};
	struct instruction insn;

	if (symbol && symbol->size)
		code.size = MIN(symbol->address + symbol->size - entry, sizeof(bytes));
	if (!image->arch || !image->ops->read_code(image, entry, code.size, bytes))
		return entry;
	for (bool was_called = false; code.size && image->arch->code->decode(code, &insn);) {
		bool is_hook = insn.transfer == TRANSFER_CALL && !was_called &&
			       insn.target != insn.address + insn.size;
		/* XRay's entry jumps over its no-ops. */
		bool is_sled = insn.transfer == TRANSFER_JUMP &&
			       insn.target > insn.address + insn.size &&
			       insn.target - insn.address < code.size &&
			       is_only_padding(image, insn.address + insn.size, insn.target);

		if (!insn.is_padding && !insn.is_landing_pad && !is_hook && !is_sled)
			break;
		was_called |= is_hook;
		code = code_after(code, insn.size);
	}
	return code.address;
}

unsigned local_entry_offset(struct image *image, const struct symbol *symbol, uint64_t start)
{
	uint8_t bytes[8];

	if (image->in_kernel || !image->arch || !image->arch->code->local_entry)
		return 0;
	if (symbol->other && symbol->address == start)
		return image->arch->code->local_entry(symbol->other);
	return image->ops->read_code(image, start, sizeof(bytes), bytes)
		       ? image->arch->code->local_entry_in(
				 (struct machine_code){bytes, sizeof(bytes), 0})
		       : 0;
}
