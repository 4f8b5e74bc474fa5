/* Random formulas against a plain stack machine. Their loads go to a page between two holes. */
#include "arch/machines.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/record/record.h"
#include "tests/differential/chance.h"
#include "tests/differential/checks.h"

#include <sys/mman.h>

/* A 32-bit program could have it, and it is whole pages on every machine. */
#define MEMORY 0x20000000UL
#define MEMORY_SIZE 0x10000UL

#define REGISTERS 4
#define RUNS 24

enum result {
	RESULT_NUMBER,
	RESULT_FAULT,
	RESULT_OPEN, /* it reads some other memory of this process, which may change */
};

struct trial {
	const struct rig *rig;
	const struct arch *arch;
	const struct site *site;
};

/* Often near one end of the memory, on either side. */
static uint64_t any_address(void)
{
	if (one_in(4))
		return MEMORY + below(2) * MEMORY_SIZE - 8 + below(12);
	return MEMORY + below(MEMORY_SIZE / 8) * 8;
}

static uint64_t any_word(void)
{
	return one_in(2) ? any_address() : any_number();
}

static const uint8_t *memory(void)
{
	static uint64_t *words;

	if (words)
		return (uint8_t *)words;
	words = mmap((void *)MEMORY, MEMORY_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_LOCKED, -1, 0);
	if (words == MAP_FAILED)
		give_up("cannot map the memory to read: %s", g_strerror(errno));
	for (uint64_t i = 0, mixed = 0; i < MEMORY_SIZE / 8; i++) {
		mixed = mixed * 6364136223846793005 + 1442695040888963407;
		words[i] = mixed >> 62 ? MEMORY + (mixed >> 32) % MEMORY_SIZE / 8 * 8 : mixed * 5;
	}
	return (uint8_t *)words;
}

static void add_step(GArray *steps, enum formula_step_kind kind, uint64_t operand)
{
	g_array_append_vals(steps, &(struct formula_step){kind, operand}, 1);
}

static void add_leaf(GArray *steps, bool is_address)
{
	if (one_in(10))
		add_step(steps, FORMULA_STATIC, below(0x2000));
	else if (!is_address && one_in(10))
		add_step(steps, FORMULA_HIT, HIT_FACT_PID + below(HIT_FACT_CGROUP - HIT_FACT_PID));
	else if (one_in(2))
		add_step(steps, FORMULA_REGISTER, below(REGISTERS));
	else
		add_step(steps, FORMULA_CONSTANT, is_address ? any_address() : any_number());
}

/* Adds at most `room` steps. Some of its parts become guards too, as the pointers on a path do. */
static void add_term(GArray *steps, unsigned room, bool is_address, GPtrArray *guards)
{
	unsigned first = steps->len;

	if (room < 2) {
		add_leaf(steps, is_address);
	} else if (room == 2 || one_in(is_address ? 2 : 6)) {
		add_term(steps, MIN(room - 1, 1 + below(6)), true, guards);
		add_step(steps, one_in(4) ? FORMULA_USER_LOAD : FORMULA_LOAD,
			 is_address ? 8 : 1 << below(4));
	} else {
		unsigned left = one_in(3) ? 1 : one_in(2) ? room - 2 : 1 + below(room - 2);

		add_term(steps, left, is_address, guards);
		if (is_address)
			add_step(steps, FORMULA_CONSTANT, 8ULL * below(8));
		else
			add_term(steps, room - 1 - left, false, guards);
		add_step(steps, FORMULA_OPERATION,
			 is_address ? OPERATION_ADD : below(OPERATION_PROVIDED + 1));
	}
	if (guards && one_in(40))
		g_ptr_array_add(guards,
				formula_new(&g_array_index(steps, struct formula_step, first),
					    steps->len - first));
}

static struct formula *any_formula(GPtrArray *guards)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct formula_step));

	add_term(steps, 1 + below(one_in(30) ? FORMULA_MAX_STEPS : 12), false, guards);
	return formula_new((struct formula_step *)steps->data, steps->len);
}

static enum result load(const struct trial *trial, uint64_t *top, unsigned size)
{
	uint64_t address = trial->arch->word_size == 4 ? (uint32_t)*top : *top;
	uint64_t page_size = sysconf(_SC_PAGESIZE);

	if (address - MEMORY <= MEMORY_SIZE - size) {
		*top = load_number(memory() + (address - MEMORY), size, false);
		return RESULT_NUMBER;
	}
	if (address - MEMORY < MEMORY_SIZE ||
	    msync((void *)(address & -page_size), 1, MS_ASYNC) < 0)
		return RESULT_FAULT;
	return RESULT_OPEN;
}

static uint64_t *register_of(const struct trial *trial, uint64_t number)
{
	return &trial->rig->inputs->registers[arch_register_offset(trial->arch, number) / 8];
}

static uint64_t task_id(const struct trial *trial, enum hit_fact fact)
{
	if (fact == HIT_FACT_PID)
		return trial->rig->scratch->header.pid;
	return fact == HIT_FACT_PPID  ? (uint32_t)getppid()
	       : fact == HIT_FACT_UID ? getuid()
				      : getgid();
}

static enum result evaluate(const struct trial *trial, const struct formula *formula,
			    uint64_t *number)
{
	uint64_t stack[FORMULA_MAX_STEPS + 1] = {0}, *top = stack;
	uint64_t site_address = trial->rig->scratch->address;
	enum result result = RESULT_NUMBER;
	unsigned count;
	const struct formula_step *step = formula_steps(formula, &count);

	for (; count-- && result == RESULT_NUMBER; step++) {
		if (step->kind == FORMULA_CONSTANT) {
			*++top = step->operand;
		} else if (step->kind == FORMULA_REGISTER) {
			*++top = *register_of(trial, step->operand);
		} else if (step->kind == FORMULA_STATIC) {
			*++top = step->operand - trial->site->address + site_address;
			result = site_address ? RESULT_NUMBER : RESULT_FAULT;
		} else if (step->kind == FORMULA_HIT) {
			*++top = task_id(trial, step->operand);
		} else if (step->kind == FORMULA_OPERATION) {
			top--;
			if (!operation_apply(step->operand, top[0], top[1], top))
				result = RESULT_FAULT;
		} else {
			result = load(trial, top, step->operand);
		}
	}
	*number = *top;
	return result;
}

static enum result evaluate_field(const struct trial *trial, const struct field *field,
				  uint64_t *number)
{
	for (unsigned i = 0; i < field->guards->len; i++) {
		enum result result = evaluate(trial, field->guards->pdata[i], number);

		if (result != RESULT_NUMBER || !*number)
			return result == RESULT_OPEN ? RESULT_OPEN : RESULT_FAULT;
	}
	return evaluate(trial, field->number, number);
}

static char *spell(const struct formula *formula)
{
	static const char *const kinds[] = {
		[FORMULA_CONSTANT] = "constant",
		[FORMULA_REGISTER] = "register",
		[FORMULA_STATIC] = "static",
		[FORMULA_LOAD] = "load",
		[FORMULA_USER_LOAD] = "user load",
		[FORMULA_OPERATION] = "operation",
		[FORMULA_HIT] = "hit",
	};
	GString *text = g_string_new(NULL);
	unsigned count;

	for (const struct formula_step *step = formula_steps(formula, &count); count--; step++)
		g_string_append_printf(text, "%s %#" G_GINT64_MODIFIER "x; ", kinds[step->kind],
				       step->operand);
	return g_string_free(text, FALSE);
}

static void compare(const struct trial *trial, unsigned index, struct tally *tally)
{
	const struct field *field = trial->site->fields->pdata[index];
	struct rig_result got = trial->rig->inputs->results[index];
	uint64_t number;
	enum result result = evaluate_field(trial, field, &number);
	bool has_number = result == RESULT_NUMBER;

	if (result == RESULT_OPEN)
		return;
	if (got.is_reached != has_number || (has_number && got.number != number))
		give_up("%swith %u guards: the kernel gives %s%#" G_GINT64_MODIFIER
			"x, and the definition %s%#" G_GINT64_MODIFIER "x",
			spell(field->number), field->guards->len, got.is_reached ? "" : "a fault, ",
			got.number, has_number ? "" : "a fault, ", number);
	++*(has_number ? &tally->yes : &tally->no);
}

static struct field *any_field(void)
{
	struct field *field = field_new("number", FIELD_HEX);

	field->guards = g_ptr_array_new_with_free_func((GDestroyNotify)formula_free);
	field->number = any_formula(field->guards);
	if (one_in(20))
		field_add_guard(field, any_formula(NULL));
	return field;
}

static struct parent_layout parent_layout(void)
{
	static struct engine engine;
	struct parent_layout layout;
	GError *error = NULL;

	if (!parent_layout_get(&engine, &layout, &error))
		give_up("%s", error->message);
	return layout;
}

static int compile(const struct rig *rig, const struct plan *plan, const struct site *site)
{
	struct compilation compilation = {.plan = plan,
					  .is_sleepable = one_in(2) && rig->can_sleep,
					  .parent = parent_layout()};
	owned(code) code = rig_code(rig);

	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];
		struct label fault = code_label(code);

		emit_guarded_formula(code, &compilation, site, field->number, field->guards, fault);
		emit_result(code, i);
		code_place(code, fault);
	}
	return rig_load(code, compilation.is_sleepable, "formulas");
}

void check_formulas(const struct rig *rig, struct tally *tally)
{
	const struct arch *const machines[] = {&arch_x86_64, &arch_i386, &arch_arm64,
					       &arch_ppc64le};
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	owned(site) site = site_new();
	struct trial trial = {rig, ANY_OF(machines), site};

	memory();
	plan->arch = trial.arch;
	site->address = 0x1000;
	for (unsigned i = 0; i < RIG_RESULTS; i++)
		g_ptr_array_add(site->fields, any_field());

	owned_fd program = compile(rig, plan, site);
	for (unsigned run = 0; run < RUNS; run++) {
		for (unsigned i = 0; i < REGISTERS; i++)
			*register_of(&trial, i) = any_word();
		rig->scratch->address = one_in(8) ? 0 : MEMORY + 0x4000;
		rig->scratch->header.pid = any_number();
		rig_run(rig, program);
		for (unsigned i = 0; i < RIG_RESULTS; i++)
			compare(&trial, i, tally);
	}
}
