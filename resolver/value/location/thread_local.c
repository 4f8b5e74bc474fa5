/*
 * Each thread has a block of variables for each file. An executable's lies at a distance from the
 * thread pointer that the ABI fixes. The loader places a library's, and tells the library's code
 * through slots in its GOT, so those are read as that code reads them. What the code would have to
 * ask the loader for has no value: a block that the thread has yet to be given.
 */
#include "resolver/value/location/thread_local.h"

#include "resolver/symbol/elf/tls.h"
#include "resolver/value/location/location.h"
#include "resolver/value/location/stack_machine.h"

#include <string.h>

#define WORD 8

/* An entry of glibc's dynamic thread vector. The one before the first has its length. */
#define DTV_ENTRY UINT64_C(16)

/* No file is linked below this, so no heap lies there. */
#define LOWEST_POINTER 0x400000

static const char unsupported[] = "it is thread-local, and probefs reads those only in 64-bit code";

static const struct tls_abi *abi_of(const struct frame_state *frame)
{
	return frame->context->arch->tls;
}

static const struct term *word_at(const struct term *address, uint64_t offset)
{
	return term_load(term_add(address, offset), WORD, false);
}

static const struct term *sum(const struct term *left, const struct term *right)
{
	return term_operate(OPERATION_ADD, left, right);
}

static const struct term *dtv_of(const struct frame_state *frame, const struct term *pointer)
{
	return word_at(pointer, (uint64_t)abi_of(frame)->dtv_offset);
}

/*
 * The kernel's copy may still be the one from before an exec. In a true one, the vector leads back
 * to a first block that is close by.
 */
static const struct term *thread_pointer(const struct frame_state *frame)
{
	const struct tls_abi *abi = abi_of(frame);
	const struct term *pointer = abi->pointer_register == NO_REGISTER
					     ? term_hit(frame->arena, HIT_FACT_THREAD_POINTER)
					     : frame_register(frame, abi->pointer_register);

	if (!abi->is_saved_late)
		return pointer;

	const struct term *first = word_at(dtv_of(frame, pointer), DTV_ENTRY);
	const struct term *distance = term_operate(OPERATION_SUBTRACT, first, pointer);
	return term_operate(OPERATION_PROVIDED, pointer,
			    term_with(OPERATION_LESS, distance, LOWEST_POINTER));
}

/* The block is aligned as the segment is, even where that starts off its own alignment. */
static uint64_t executable_block(const struct tls_abi *abi, const GElf_Phdr *segment)
{
	uint64_t mask = MAX(segment->p_align, 1) - 1;

	if (abi->grows_down)
		return -(segment->p_memsz + (-(segment->p_vaddr + segment->p_memsz) & mask));
	return abi->reserved + ((segment->p_vaddr - abi->reserved) & mask) - abi->pointer_bias;
}

/* For a block that is not at a fixed distance, a descriptor holds a pointer instead. */
static const struct term *described_distance(const struct frame_state *frame,
					     const struct term *descriptor)
{
	const struct term *distance = word_at(descriptor, WORD);

	if (!abi_of(frame)->grows_down)
		return term_with(OPERATION_BELOW, distance, LOWEST_POINTER);
	return term_operate(OPERATION_PROVIDED, distance,
			    term_with(OPERATION_LESS_SIGNED, distance, 0));
}

/* The entry is 0 or -1 until the thread has the block. */
static const struct term *allocated(const struct term *block)
{
	return term_add(term_with(OPERATION_BELOW, term_add(block, UINT64_MAX), UINT64_MAX - 1), 1);
}

/* The slot is a pair: the number of a file, and an offset in its block. */
static const struct term *dynamic_address(const struct frame_state *frame,
					  const struct tls_slot *slot, const struct term *pair)
{
	const struct tls_abi *abi = abi_of(frame);
	const struct term *pointer = thread_pointer(frame);
	const struct term *dtv = dtv_of(frame, pointer);
	const struct term *file = word_at(pair, 0);
	const struct term *index =
		term_operate(OPERATION_BELOW, file, term_add(word_at(dtv, -DTV_ENTRY), 1));
	const struct term *block =
		word_at(sum(dtv, term_with(OPERATION_MULTIPLY, index, DTV_ENTRY)), 0);
	const struct term *offset = word_at(pair, WORD);
	const struct term *is_static = term_with(OPERATION_EQUAL, file, 0);
	const struct term *start = slot->is_symbol ? term_add(pointer, -(uint64_t)abi->block_bias)
						   : term_add(sum(pointer, offset), -slot->offset);

	block = allocated(abi->has_static_pairs ? term_choose(is_static, start, block) : block);
	return slot->is_symbol ? term_add(sum(block, offset), abi->block_bias)
			       : term_add(block, slot->offset);
}

static const struct term *slot_address(const struct frame_state *frame,
				       const struct tls_layout *layout, const struct tls_slot *slot)
{
	const struct term *place = term_static(frame->arena, slot->address);

	if (slot->model == TLS_INITIAL_EXEC)
		return sum(thread_pointer(frame), word_at(place, 0));
	if (slot->model == TLS_DESCRIPTOR)
		return sum(thread_pointer(frame), described_distance(frame, place));
	if (!layout->needs_glibc)
		return term_unknown(frame->arena, "it is thread-local in a library, and probefs "
						  "knows only where glibc keeps those");
	return dynamic_address(frame, slot, place);
}

/* A variable's own slot comes first, since another file's definition may have taken its place. */
static bool is_better(const struct tls_slot *slot, const struct tls_slot *best)
{
	return !best ||
	       (slot->is_symbol == best->is_symbol ? slot->model < best->model : slot->is_symbol);
}

static const struct term *through_got(const struct frame_state *frame,
				      const struct tls_layout *layout, const char *import,
				      uint64_t offset)
{
	const struct tls_slot *best = NULL;

	for (unsigned i = 0; i < layout->slots->len; i++) {
		const struct tls_slot *slot = &g_array_index(layout->slots, struct tls_slot, i);

		if (g_strcmp0(slot->import, import) == 0 &&
		    (import || !slot->is_symbol || slot->offset == offset) && is_better(slot, best))
			best = slot;
	}
	if (!best)
		return term_unknown(frame->arena, "it is thread-local, and this file's code never "
						  "asks the loader where it is");
	return term_add(slot_address(frame, layout, best), import ? 0 : offset - best->offset);
}

/* A linker that drops a variable leaves it the offset 0 in DWARF. Symbols may be mangled. */
static bool was_dropped(const struct tls_layout *layout, const char *name, uint64_t offset)
{
	if (offset >= layout->segment.p_memsz)
		return true;
	for (unsigned i = 0; name && i < layout->first_symbols->len; i++)
		if (strstr(layout->first_symbols->pdata[i], name))
			return false;
	return !offset && layout->first_symbols->len;
}

static const struct tls_layout *layout_of(const struct frame_state *frame)
{
	const struct pc_context *context = frame->context;

	return abi_of(frame) && !context->in_kernel && context->lookups && context->lookups->tls
		       ? context->lookups->tls(context)
		       : NULL;
}

const struct term *thread_local_at(const struct frame_state *frame, const char *name,
				   uint64_t offset)
{
	const struct tls_layout *layout = layout_of(frame);

	if (!layout)
		return term_unknown(frame->arena, unsupported);
	if (was_dropped(layout, name, offset))
		return term_unknown(frame->arena, optimised_out);
	if (!layout->is_executable)
		return through_got(frame, layout, NULL, offset);
	return term_add(thread_pointer(frame),
			executable_block(abi_of(frame), &layout->segment) + offset);
}

const struct term *thread_local_import(const struct frame_state *frame, const char *name)
{
	const struct tls_layout *layout = layout_of(frame);

	return layout ? through_got(frame, layout, name, 0)
		      : term_unknown(frame->arena, unsupported);
}
