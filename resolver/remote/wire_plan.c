/* A plan on a wire. What has been read can be freed; check_plan.c says if it can be used. */
#include "resolver/remote/wire_plan.h"

#include "arch/machines.h"

/* A text or a formula takes at least this, for its count. */
#define COUNT_SIZE sizeof(size_t)

static bool is_present(struct wire *wire, const void *pointer)
{
	return wire_count(wire, pointer != NULL, 1);
}

static void wire_formula(struct wire *wire, struct formula **formula)
{
	unsigned count = 0;
	const struct formula_step *steps = *formula ? formula_steps(*formula, &count) : NULL;

	count = wire_count(wire, count, sizeof(*steps));

	g_autofree struct formula_step *read = steps ? NULL : g_new(struct formula_step, count);
	wire_bytes(wire, read ?: (struct formula_step *)steps, count * sizeof(*steps));
	if (read) {
		*formula = formula_checked(read, count);
		wire->is_broken |= !*formula;
	}
}

/* Gives an array that is being read its length. On the wire its elements have no padding. */
static unsigned wire_length(struct wire *wire, GArray *array)
{
	unsigned length = wire_count(wire, array->len, g_array_get_element_size(array) / 2);

	if (!wire->out)
		g_array_set_size(array, length);
	return length;
}

static void wire_texts(struct wire *wire, GPtrArray *texts)
{
	for (unsigned i = 0, count = wire_count(wire, texts->len, COUNT_SIZE); i < count; i++) {
		if (!wire->out)
			g_ptr_array_add(texts, NULL);
		wire_text(wire, (char **)&texts->pdata[i]);
	}
}

static void wire_guards(struct wire *wire, struct field *field)
{
	unsigned count = wire_count(wire, field->guards ? field->guards->len : 0, COUNT_SIZE);

	for (unsigned i = 0; i < count; i++) {
		struct formula *guard = wire->out && field->guards ? field->guards->pdata[i] : NULL;

		wire_formula(wire, &guard);
		if (!wire->out)
			field_add_guard(field, guard);
	}
}

static void wire_formulas(struct wire *wire, GPtrArray *formulas)
{
	for (unsigned i = 0, count = wire_count(wire, formulas->len, COUNT_SIZE); i < count; i++) {
		if (!wire->out)
			g_ptr_array_add(formulas, NULL);
		wire_formula(wire, (struct formula **)&formulas->pdata[i]);
	}
}

static void wire_enumerators(struct wire *wire, struct field *field)
{
	if (!is_present(wire, field->enumerators))
		return;
	field->enumerators = field->enumerators ?: enumerators_new();
	for (unsigned i = 0, count = wire_length(wire, field->enumerators); i < count; i++) {
		struct enumerator *one = &g_array_index(field->enumerators, struct enumerator, i);

		wire_text(wire, &one->name);
		wire_plain(wire, one->value);
		wire_plain(wire, one->mask);
	}
}

static void wire_path_layout(struct wire *wire, struct path_layout **layout)
{
	if (!is_present(wire, *layout))
		return;
	*layout = *layout ?: g_new(struct path_layout, 1);
	wire_plain(wire, **layout);
}

static void wire_field(struct wire *wire, struct field *field)
{
	wire_text(wire, &field->name);
	wire_plain(wire, field->kind);
	wire_plain(wire, field->size);
	wire_formula(wire, &field->number);
	wire_formula(wire, &field->address);
	wire_flag(wire, &field->in_user_memory);
	wire_plain(wire, field->count);
	wire_plain(wire, field->limit);
	wire_flag(wire, &field->is_buffer);
	wire_formula(wire, &field->length);
	wire_guards(wire, field);
	wire_enumerators(wire, field);
	wire_flag(wire, &field->is_signed);
	wire_text(wire, &field->why);
	wire_text(wire, &field->task_word);
	wire_flag(wire, &field->is_hidden);
	wire_plain(wire, field->style);
	wire_plain(wire, field->shape);
	wire_path_layout(wire, &field->path);
	wire_plain(wire, field->depth);
	wire_plain(wire, field->when);
	wire_text(wire, &field->label);
}

static void wire_site(struct wire *wire, struct site *site)
{
	wire_plain(wire, site->role);
	wire_plain(wire, site->graph);
	wire_plain(wire, site->code_size);
	wire_flag(wire, &site->on_return);
	wire_flag(wire, &site->is_entry);
	wire_flag(wire, &site->is_exit);
	wire_text(wire, &site->module);
	wire_text(wire, &site->symbol);
	wire_plain(wire, site->symbol_offset);
	wire_plain(wire, site->symbol_address);
	wire_text(wire, &site->system);
	wire_text(wire, &site->event);
	wire_plain(wire, site->file_offset);
	wire_plain(wire, site->address);
	wire_plain(wire, site->semaphore_offset);
	wire_plain(wire, site->frame_shift);
	wire_plain(wire, site->spare_offset);
	wire_plain(wire, site->semaphore_address);
	wire_text(wire, &site->function);
	wire_text(wire, &site->description);
	wire_plain(wire, site->copy);
	wire_formula(wire, &site->caller);
	wire_texts(wire, site->names);
	for (unsigned i = 0, count = wire_count(wire, site->fields->len, 4 * COUNT_SIZE); i < count;
	     i++) {
		if (!wire->out)
			g_ptr_array_add(site->fields, field_new(NULL, FIELD_UNKNOWN));
		wire_field(wire, site->fields->pdata[i]);
	}
	wire_formulas(wire, site->saved);
	wire_formula(wire, &site->condition);
	wire_formula(wire, &site->frame);
	wire_formula(wire, &site->thread);
	wire_formula(wire, &site->return_address);
	wire_flag(wire, &site->is_in_callee);
	wire_flag(wire, &site->is_in_caller);
}

/* It is NULL if there is no table for the machine. */
static void wire_arch(struct wire *wire, const struct arch **arch)
{
	uint16_t machine = *arch ? (*arch)->elf_machine : 0;
	uint8_t class = *arch ? (*arch)->elf_class : 0;

	wire_plain(wire, machine);
	wire_plain(wire, class);
	if (!wire->out)
		*arch = arch_for_elf(machine, class);
}

void wire_plan(struct wire *wire, struct plan **place)
{
	if (!is_present(wire, *place))
		return;

	struct plan *plan = *place = *place ?: plan_new(PLAN_KERNEL);

	wire_plain(wire, plan->kind);
	wire_arch(wire, &plan->arch);
	for (unsigned i = 0, count = wire_count(wire, plan->sites->len, 8 * COUNT_SIZE); i < count;
	     i++) {
		if (!wire->out)
			g_ptr_array_add(plan->sites, site_new());
		wire_site(wire, plan->sites->pdata[i]);
	}
	wire_text(wire, &plan->args);
	wire_text(wire, &plan->source);
	wire_texts(wire, plan->notes);
	wire_text(wire, &plan->warning);
	wire_texts(wire, plan->modules);
	wire_plain(wire, plan->saved_count);
	wire_flag(wire, &plan->wants_stack);
	wire_text(wire, &plan->stack_name);
}
