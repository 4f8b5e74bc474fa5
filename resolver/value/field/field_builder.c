/*
 * The last stage of binding: the terms of a value become a field's formulas, as the plan has them.
 *
 * A value that can be described cannot always be recorded, since an event has only so much room.
 * The resolver does not know those limits. It offers each field to the engine's `limits`, and one
 * that is turned down becomes `?`. Parts are offered after all other fields, those of the smallest
 * whole first.
 */
#include "resolver/value/field/field_builder.h"

#include "resolver/plan/parts.h"

void field_add(struct site *site, struct field *field)
{
	g_autofree char *first = g_strdup(field->name);

	for (unsigned copy = 2; site_find_field(site, field->name); copy++) {
		g_free(field->name);
		field->name = g_strdup_printf("%s_%u", first, copy);
	}
	g_ptr_array_add(site->fields, field);
}

void fields_hide(struct site *site, unsigned first)
{
	for (unsigned i = first; i < site->fields->len; i++)
		((struct field *)site->fields->pdata[i])->is_hidden = true;
}

static struct field *unknown_field(const char *name, const char *why)
{
	struct field *field = field_new(name, FIELD_UNKNOWN);

	field->why = g_strdup(why);
	return field;
}

void field_add_unknown(struct site *site, const char *name, const char *why)
{
	field_add(site, unknown_field(name, why));
}

static bool is_below_stack_pointer(const struct arch *arch, const struct term *address)
{
	int64_t offset;

	return term_is_register(term_base(address, &offset), arch->stack_pointer) &&
	       offset == -(int64_t)arch->word_size;
}

/*
 * A site that stands at a call instruction, for the callee's entry, is hit before the return
 * address is pushed. So that word is not read from the stack, but known. `term` may be NULL.
 */
static const struct term *before_push(const struct pc_context *context, const struct term *term)
{
	if (!term || !term->left || !context->deltas.return_address)
		return term;
	if (term->kind == TERM_OPERATION)
		return term_operate(term->operation, before_push(context, term->left),
				    before_push(context, term->right));
	if (is_below_stack_pointer(context->arch, term->left))
		return term_static(term->arena, context->deltas.return_address);
	return term_load(before_push(context, term->left), term->number, term->in_user_memory);
}

struct formula *site_formula(const struct field_builder *builder, const struct term *term)
{
	return term_to_formula(before_push(builder->context, term), builder->site);
}

/* Only a pointer that is read as it is can be null; the others are computed from one. */
static void add_guards(const struct field_builder *builder, struct field *field,
		       const struct guard *guard)
{
	for (; guard; guard = guard->next) {
		const struct term *pointer = before_push(builder->context, guard->pointer);
		const struct term *operand = term_extension(pointer) ? pointer->left : pointer;

		if (guard->is_condition
			    ? pointer->kind != TERM_CONSTANT
			    : (operand->kind == TERM_REGISTER || operand->kind == TERM_LOAD) &&
				      !term_is_register(operand,
							builder->context->arch->stack_pointer))
			field_add_guard(field, term_to_formula(pointer, builder->site));
	}
}

/* Why one of the conditions can never hold, or NULL. */
static const char *failed_condition(const struct guard *guard)
{
	for (; guard; guard = guard->next) {
		const struct term *condition = guard->pointer;

		if (guard->is_condition && condition->kind == TERM_UNKNOWN)
			return condition->text;
		if (guard->is_condition && condition->kind == TERM_CONSTANT && !condition->number)
			return "the value has no such part here";
	}
	return NULL;
}

/* Returns why it cannot be done, or NULL. Does nothing for a NULL term. */
static const char *set_formula(const struct field_builder *builder, struct formula **formula,
			       const struct term *term)
{
	if (!term)
		return NULL;
	term = before_push(builder->context, term);
	*formula = term_to_formula(term, builder->site);
	return *formula ? NULL : term->text;
}

struct field_source value_contents(const struct value *value)
{
	struct field_source source = {0};

	if (value->type.kind == TYPE_ARRAY || value->type.kind == TYPE_STRUCT)
		source.address = value_address(value, &source.in_user_memory);
	else
		source.address = value_read(value);
	return source;
}

bool value_is_address(const struct field_builder *builder, const struct value *value)
{
	return value->type.kind == TYPE_POINTER ||
	       (value->type.kind == TYPE_INTEGER && !value->bit_size &&
		value->type.size >= builder->context->arch->word_size);
}

void field_build(struct field_builder *builder, struct field *field, const struct value *value,
		 struct field_source source)
{
	if (source.number && value->maybe_error && value->guards)
		source.number = term_operate(
			OPERATION_PROVIDED, source.number,
			term_with(OPERATION_LESS, value->maybe_error, (uint64_t)-MOST_ERRNO));

	const char *why = failed_condition(value->guards);
	why = why ?: set_formula(builder, &field->number, source.number);
	why = why ?: set_formula(builder, &field->address, source.address);
	why = why ?: set_formula(builder, &field->length, source.length);
	if (why) {
		field_add_unknown(builder->site, field->name, why);
		field_free(field);
		return;
	}
	field->in_user_memory = source.in_user_memory;
	add_guards(builder, field, value->guards);
	field_add(builder->site, field);
}

void field_builder_open(struct field_builder *builder)
{
	const struct pc_context *context = builder->context;

	if (context->limits)
		builder->budget =
			context->limits->open(context->in_kernel ? PLAN_KERNEL : PLAN_PROGRAM,
					      context->arch, builder->site);
}

/* Makes the field at `index` unknown, and drops its parts, if there is no room for it. */
static bool fit_field(const struct field_builder *builder, unsigned index)
{
	GPtrArray *fields = builder->site->fields;
	struct field *field = fields->pdata[index];

	if (builder->context->limits->take(builder->budget, field))
		return true;

	struct field *unknown = unknown_field(field->name, "the event has no room left for it");
	unknown->is_hidden = field->is_hidden;
	unknown->depth = field->depth;
	unknown->when = field->when;
	unknown->label = g_steal_pointer(&field->label);
	g_ptr_array_remove_range(fields, index, parts_end(fields, index) - index);
	g_ptr_array_insert(fields, (int)index, unknown);
	return false;
}

void fields_fit(struct field_builder *builder, unsigned first)
{
	const GPtrArray *fields = builder->site->fields;

	for (unsigned i = first; builder->budget && i < fields->len; i = parts_end(fields, i))
		if (!builder->nesting && !fit_field(builder, i))
			builder->is_full = true;
}

struct waiting_whole {
	const struct field *field;
	unsigned parts;
};

static int compare_wholes(const struct waiting_whole *one, const struct waiting_whole *other)
{
	return (int)one->parts - (int)other->parts;
}

static void fit_parts(const struct field_builder *builder)
{
	GPtrArray *fields = builder->site->fields;
	g_autoptr(GArray) wholes = g_array_new(FALSE, FALSE, sizeof(struct waiting_whole));

	for (unsigned i = 0; i < fields->len; i = parts_end(fields, i)) {
		struct waiting_whole whole = {fields->pdata[i], parts_end(fields, i) - i - 1};

		if (whole.parts)
			g_array_append_val(wholes, whole);
	}
	g_array_sort(wholes, (GCompareFunc)compare_wholes);
	for (unsigned i = 0; i < wholes->len; i++) {
		unsigned index;

		g_ptr_array_find(fields, g_array_index(wholes, struct waiting_whole, i).field,
				 &index);
		while (++index < fields->len && ((const struct field *)fields->pdata[index])->depth)
			fit_field(builder, index);
	}
}

void field_builder_close(struct field_builder *builder)
{
	if (!builder->budget)
		return;
	fit_parts(builder);
	builder->context->limits->close(g_steal_pointer(&builder->budget));
}
