#include "resolver/unwind/frame_flow.h"

#include "arch/common/frames.h"
#include "resolver/common/sort.h"

#define LONGEST_PROLOGUE 16
#define LARGEST_FUNCTION (1 << 20)
#define FUNCTION_ALIGNMENT 16

/* The registers that are followed: those of enum unwound, with the link register first. */
enum {
	FOLLOWED_STACK_POINTER = UNWOUND_LINK,
	FOLLOWED_SCRATCH, /* register 0, through which ppc64le saves the link register */
	FOLLOWED,
};

/* A value is an offset from the CFA, or one of these. */
#define LOST INT32_MIN
#define CALLERS(unwound) (LOST + 1 + (int32_t)(unwound))
#define IS_OFFSET(value) ((value) >= CALLERS(UNWOUND_LINK))

struct flow_state {
	int32_t values[FOLLOWED];
	int32_t slots[UNWOUND_LINK]; /* where the caller's values were saved, or LOST */
};

struct flow_step {
	uint64_t address;
	uint32_t size;
	struct flow_state state; /* before it */
};

struct frame_flow {
	struct rule_map *map;
	struct machine_code code;
	enum flow_start start;
	bool is_wary; /* of running on into the next function */
	GArray *steps;
	GHashTable *numbers; /* of those, plus 1, by offset */
	GArray *pending;     /* struct flow_step */

	struct flow_state at_switch; /* the indirect jumps that are no tail calls */
	bool has_switch, has_indirect_jump;
	bool is_wrong, returns, calls, leaves, has_frame, is_linked;
	uint64_t end; /* of the last instruction that was reached */
};

static struct flow_state state_at_entry(const struct arch *arch)
{
	int32_t pushed = (int32_t)arch_entry_frame_size(arch);

	return (struct flow_state){
		{pushed ? LOST : CALLERS(UNWOUND_PC), CALLERS(UNWOUND_FRAME_POINTER),
		 CALLERS(UNWOUND_BASE_POINTER), -pushed, LOST},
		{pushed ? -pushed : LOST, LOST, LOST},
	};
}

static int followed_register(const struct arch *arch, unsigned followed)
{
	const int numbers[FOLLOWED] = {
		arch->link_register, arch->cfa_bases[0], arch->cfa_bases[1], arch->stack_pointer,
		arch->frame_pointer == arch->stack_pointer ? 0 : NO_REGISTER};

	return numbers[followed];
}

static int32_t *value_in(const struct arch *arch, struct flow_state *state, unsigned number)
{
	for (unsigned i = 0; i < FOLLOWED; i++)
		if (followed_register(arch, i) == (int)number)
			return &state->values[i];
	return NULL;
}

static int32_t plus(const int32_t *value, int32_t offset)
{
	int32_t sum;

	if (value && !offset)
		return *value;
	return value && IS_OFFSET(*value) && !__builtin_add_overflow(*value, offset, &sum) &&
			       IS_OFFSET(sum)
		       ? sum
		       : LOST;
}

static void apply(const struct arch *arch, struct flow_state *state, struct frame_move move)
{
	int32_t *value = value_in(arch, state, move.number);
	int32_t operand = plus(value_in(arch, state, move.base), move.offset);

	if (!value)
		return;
	if (move.kind != MOVE_STORE)
		*value = move.kind == MOVE_COPY ? operand : LOST;
	for (unsigned i = 0; i < UNWOUND_LINK && IS_OFFSET(operand); i++) {
		if (move.kind == MOVE_STORE && *value == CALLERS(i) && state->slots[i] == LOST)
			state->slots[i] = operand;
		if (move.kind == MOVE_LOAD && state->slots[i] == operand)
			*value = CALLERS(i);
	}
}

static void run(const struct arch *arch, struct machine_code code,
		const struct instruction *instruction, struct flow_state *state)
{
	struct frame_effect effect = {0};
	int32_t stack = state->values[FOLLOWED_STACK_POINTER];

	arch->frames->effect(code, instruction->address - code.address, &effect);
	for (unsigned i = 0; i < effect.count; i++)
		apply(arch, state, effect.moves[i]);
	for (unsigned i = 0; i < UNWOUND_LINK && state->values[FOLLOWED_STACK_POINTER] > stack; i++)
		if (state->values[i] == CALLERS(i) &&
		    state->slots[i] < state->values[FOLLOWED_STACK_POINTER])
			state->slots[i] = LOST;
	if (instruction->transfer == TRANSFER_CALL)
		state->values[UNWOUND_PC] = state->values[FOLLOWED_SCRATCH] = LOST;
}

static bool is_linked(const struct arch *arch, const struct flow_state *state)
{
	int32_t link = arch->frame_pointer == arch->stack_pointer
			       ? 0
			       : state->slots[UNWOUND_FRAME_POINTER];

	if (!IS_OFFSET(link) ||
	    state->slots[UNWOUND_PC] != (int64_t)link + arch->saved_return_offset)
		return false;
	return !link || state->values[UNWOUND_FRAME_POINTER] == link;
}

/* A register may still hold what it has saved, but it will not once a callee runs. */
static struct saved_register saved_in(const struct arch *arch, const struct flow_state *state,
				      enum unwound which)
{
	int32_t slot = state->slots[which];
	bool is_popped = slot == LOST || slot < state->values[FOLLOWED_STACK_POINTER];

	if (is_popped && state->values[which] == CALLERS(which))
		return (struct saved_register){SAVED_IN_REGISTER, followed_register(arch, which),
					       0};
	if (slot != LOST)
		return (struct saved_register){SAVED_AT_CFA, 0, slot};
	if (state->values[FOLLOWED_SCRATCH] == CALLERS(which))
		return (struct saved_register){SAVED_IN_REGISTER, 0, 0};
	return (struct saved_register){0};
}

static struct unwind_rule rule_of(const struct arch *arch, const struct flow_state *state)
{
	bool is_by_frame = !IS_OFFSET(state->values[FOLLOWED_STACK_POINTER]) ||
			   (arch->frame_pointer != arch->stack_pointer && is_linked(arch, state));
	unsigned base = is_by_frame ? UNWOUND_FRAME_POINTER : FOLLOWED_STACK_POINTER;
	struct unwind_rule rule = {.kind = UNWIND_CALL,
				   .word_size = arch->word_size,
				   .cfa_base = followed_register(arch, base)};

	for (unsigned i = 0; i < UNWOUND_LINK; i++)
		rule.saved[i] = saved_in(arch, state, i);
	if (!IS_OFFSET(state->values[base]) || rule.saved[UNWOUND_PC].kind == SAVED_NOWHERE)
		return (struct unwind_rule){0};
	rule.cfa_offset = -state->values[base];
	return rule;
}

/* Keeps only what both say, and returns whether that is less. */
static bool meet(struct flow_state *state, const struct flow_state *other)
{
	struct flow_state before = *state;

	for (unsigned i = 0; i < FOLLOWED; i++)
		if (state->values[i] != other->values[i])
			state->values[i] = LOST;
	for (unsigned i = 0; i < UNWOUND_LINK; i++)
		if (state->slots[i] != other->slots[i])
			state->slots[i] = LOST;
	return memcmp(&before, state, sizeof(before)) != 0;
}

static struct flow_step *step_at(const struct frame_flow *flow, uint64_t offset)
{
	size_t number =
		GPOINTER_TO_SIZE(g_hash_table_lookup(flow->numbers, GSIZE_TO_POINTER(offset)));

	return number ? &g_array_index(flow->steps, struct flow_step, number - 1) : NULL;
}

static void go_to(struct frame_flow *flow, uint64_t address, const struct flow_state *state)
{
	if (address - flow->code.address < flow->code.size)
		g_array_append_vals(flow->pending, &(struct flow_step){address, 0, *state}, 1);
	else
		flow->leaves = true;
}

static void note_transfer(struct frame_flow *flow, const struct instruction *instruction,
			  const struct flow_state *state)
{
	const struct arch *arch = flow->map->arch;
	int32_t top = -(int32_t)arch_entry_frame_size(arch);
	int32_t stack = state->values[FOLLOWED_STACK_POINTER];
	enum transfer transfer = instruction->transfer;

	flow->is_wrong |= stack > top;
	flow->has_frame |= stack != top;
	flow->is_linked |= is_linked(arch, state);
	flow->end = MAX(flow->end, instruction->address + instruction->size);
	flow->calls |= transfer == TRANSFER_CALL;
	flow->has_indirect_jump |= transfer == TRANSFER_INDIRECT_JUMP;
	if (transfer == TRANSFER_RETURN || transfer == TRANSFER_RETURN_IF) {
		flow->returns |=
			stack == top && (top || state->values[UNWOUND_PC] == CALLERS(UNWOUND_PC));
		flow->is_wrong |= IS_OFFSET(stack) && stack != top;
	} else if (transfer == TRANSFER_JUMP || transfer == TRANSFER_BRANCH) {
		go_to(flow, instruction->target, state);
	} else if (transfer == TRANSFER_INDIRECT_JUMP && stack != top) {
		if (!flow->has_switch)
			flow->at_switch = *state;
		meet(&flow->at_switch, state);
		flow->has_switch = true;
	}
}

/* Nothing says that a call does not return, except that a function could begin after it. */
static bool runs_on(const struct frame_flow *flow, const struct instruction *instruction)
{
	const struct arch_code *machine = flow->map->arch->code;
	uint64_t end = instruction->address + instruction->size;
	struct machine_code rest = code_after(flow->code, end - flow->code.address);
	struct instruction next;

	if (!rest.size || instruction_ends_block(instruction))
		return false;
	if (instruction->transfer != TRANSFER_CALL ||
	    (!flow->is_wary &&
	     (flow->is_linked || flow->start == FLOW_WHOLE || flow->start == FLOW_OUTERMOST)))
		return true;
	if (flow->is_wary && (!flow->is_linked || end % FUNCTION_ALIGNMENT == 0))
		return false;
	return machine->decode(rest, &next) && !next.is_padding;
}

static void take_step(struct frame_flow *flow, struct flow_step step)
{
	const struct arch *arch = flow->map->arch;
	uint64_t offset = step.address - flow->code.address;
	struct flow_step *known = step_at(flow, offset);
	struct instruction instruction;

	if (known && !meet(&known->state, &step.state))
		return;
	if (!arch->code->decode(code_after(flow->code, offset), &instruction)) {
		flow->is_wrong = true;
		return;
	}
	step.size = instruction.size;
	if (known) {
		step = *known;
	} else {
		g_array_append_val(flow->steps, step);
		g_hash_table_insert(flow->numbers, GSIZE_TO_POINTER(offset),
				    GUINT_TO_POINTER(flow->steps->len));
	}
	run(arch, flow->code, &instruction, &step.state);
	note_transfer(flow, &instruction, &step.state);
	if (runs_on(flow, &instruction))
		go_to(flow, step.address + step.size, &step.state);
}

static void follow(struct frame_flow *flow, uint64_t address, const struct flow_state *state)
{
	go_to(flow, address, state);
	while (flow->pending->len && (!flow->is_wrong || flow->start == FLOW_OUTERMOST)) {
		struct flow_step step =
			g_array_index(flow->pending, struct flow_step, flow->pending->len - 1);

		g_array_set_size(flow->pending, flow->pending->len - 1);
		take_step(flow, step);
		flow->is_wrong |= flow->start == FLOW_LEAF &&
				  (flow->has_frame || flow->calls || flow->leaves);
		if (!rule_map_spend(flow->map, 1)) {
			flow->is_wrong = true;
			return;
		}
	}
}

/* Whether straight code ends in a return, or in a jump to code that has been reached. */
static bool belongs(const struct frame_flow *flow, struct machine_code code)
{
	struct instruction instruction;

	for (; rule_map_spend(flow->map, 1) && flow->map->arch->code->decode(code, &instruction);
	     code = code_after(code, instruction.size)) {
		uint64_t offset = instruction.target - flow->code.address;

		if (instruction.transfer != TRANSFER_CALL && offset && step_at(flow, offset))
			return true;
		if (instruction_ends_block(&instruction))
			return instruction.transfer == TRANSFER_RETURN;
	}
	return false;
}

/* What no branch reaches is a case of a switch, unless it is the next function. */
static void follow_cases(struct frame_flow *flow)
{
	const struct arch *arch = flow->map->arch;
	struct flow_state state = flow->has_switch ? flow->at_switch : state_at_entry(arch);
	struct instruction instruction;

	if (flow->start != FLOW_WHOLE
		    ? !flow->has_switch || !flow->is_linked
		    : !flow->has_switch && (!flow->has_indirect_jump || flow->has_frame))
		return;
	for (struct machine_code rest = flow->code;
	     !flow->is_wrong && rest.size && arch->code->decode(rest, &instruction);
	     rest = code_after(rest, instruction.size)) {
		if (instruction.is_padding || step_at(flow, rest.address - flow->code.address))
			continue;
		if (flow->start != FLOW_WHOLE && rest.address >= flow->end && !belongs(flow, rest))
			return;
		follow(flow, rest.address, &state);
	}
}

static uint64_t add_rules(const struct frame_flow *flow)
{
	sort_by_address(flow->steps);
	for (size_t i = 0; i < flow->steps->len; i++) {
		const struct flow_step *step = &g_array_index(flow->steps, struct flow_step, i);
		struct unwind_rule rule = flow->start == FLOW_OUTERMOST
						  ? (struct unwind_rule){.kind = UNWIND_OUTERMOST}
						  : rule_of(flow->map->arch, &step->state);

		rule_map_add(flow->map, step->address, step->address + step->size, &rule);
	}
	return flow->end;
}

static uint64_t attempt(struct rule_map *map, struct machine_code code, enum flow_start start,
			bool is_wary)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct flow_step));
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct flow_step));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	struct frame_flow flow = {.map = map,
				  .code = code,
				  .start = start,
				  .is_wary = is_wary,
				  .steps = steps,
				  .numbers = numbers,
				  .pending = pending};
	struct flow_state entry = state_at_entry(map->arch);

	follow(&flow, code.address, &entry);
	if (start == FLOW_OUTERMOST)
		return add_rules(&flow);
	if (!is_wary)
		follow_cases(&flow);

	bool needs_return = start == FLOW_LEAF ||
			    (start == FLOW_FUNCTION && flow.calls && !flow.is_linked && !is_wary);
	return flow.is_wrong || (needs_return && !flow.returns) ? 0 : add_rules(&flow);
}

uint64_t frame_flow_add(struct rule_map *map, struct machine_code code, enum flow_start start)
{
	code.size = MIN(code.size, LARGEST_FUNCTION);

	uint64_t end = attempt(map, code, start, false);
	return end || start == FLOW_LEAF ? end : attempt(map, code, start, true);
}

bool frame_flow_has_prologue(const struct arch *arch, struct machine_code code)
{
	struct flow_state state = state_at_entry(arch);
	struct instruction instruction;

	if (arch->code->local_entry_in && arch->code->local_entry_in(code))
		return true;
	for (size_t i = 0, offset = 0;
	     i < LONGEST_PROLOGUE && arch->code->decode(code_after(code, offset), &instruction) &&
	     (instruction.transfer == TRANSFER_NONE || instruction.transfer == TRANSFER_BRANCH);
	     i++, offset += instruction.size) {
		run(arch, code, &instruction, &state);
		if (is_linked(arch, &state))
			return true;
	}
	return false;
}
