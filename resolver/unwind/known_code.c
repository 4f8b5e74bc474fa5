#include "resolver/unwind/known_code.h"

#include "arch/common/frames.h"

#include <string.h>

/* Linkers put Go's runtime first and a C library last, so the middle of a large file is not read.
 */
#define SEARCHED_AT_EACH_END (4 << 20)

static struct unwind_rule rule_of(const struct arch *arch, const struct signal_frame *frame,
				  int32_t offset)
{
	if (!frame)
		return (struct unwind_rule){.kind = UNWIND_OUTERMOST};

	const uint16_t places[] = {frame->program_counter, frame->cfa_bases[0], frame->cfa_bases[1],
				   frame->link_register};
	struct unwind_rule rule = {.kind = UNWIND_SIGNAL,
				   .word_size = arch->word_size,
				   .cfa_base = arch->stack_pointer,
				   .cfa_is_indirect = true,
				   .cfa_offset = offset + frame->stack_pointer};

	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		if (places[i])
			rule.saved[i] = (struct saved_register){
				SAVED_AT_REGISTER, arch->stack_pointer, offset + places[i]};
	return rule;
}

static bool begins_function(const struct rule_map *map, uint64_t address)
{
	const struct unwind_rule *rule = rule_map_at(map, address);
	struct unwind_rule entry = rule_at_entry(map->arch);

	return rule && (rule->kind == UNWIND_OUTERMOST || rules_are_equal(rule, &entry));
}

static void add_match(struct rule_map *map, const struct known_code *known, uint64_t address)
{
	struct unwind_rule first = rule_of(map->arch, known->frame, known->frame_offset);
	struct unwind_rule later =
		known->popped_after ? rule_of(map->arch, known->frame, 0) : first;
	uint64_t end = address + MAX(known->size, known->length);

	if (address % map->arch->code->alignment ||
	    (known->begins_function && !begins_function(map, address)))
		return;
	rule_map_add(map, address - known->is_returned_to, address + known->popped_after, &first);
	rule_map_add(map, address + known->popped_after, end, &later);
}

static void search(struct rule_map *map, struct machine_code code)
{
	const uint8_t *end = code.bytes + code.size;

	for (const struct known_code *known = map->arch->frames->known; known->bytes; known++)
		for (const uint8_t *at = code.bytes;
		     map->budget && (at = memmem(at, end - at, known->bytes, known->length)); at++)
			add_match(map, known, code.address + (at - code.bytes));
}

void known_code_add(struct rule_map *map, struct machine_code code)
{
	if (!rule_map_spend(map, MIN(code.size, 2 * SEARCHED_AT_EACH_END) / 8))
		return;
	if (code.size > 2 * SEARCHED_AT_EACH_END) {
		search(map, (struct machine_code){code.bytes, SEARCHED_AT_EACH_END, code.address});
		code = code_after(code, code.size - SEARCHED_AT_EACH_END);
	}
	search(map, code);
}
