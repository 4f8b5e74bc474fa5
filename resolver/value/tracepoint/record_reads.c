/*
 * A system call's pointers are whatever the caller passed. One that points into the kernel must
 * not show the kernel's memory, so the helper may not choose by the address as it does elsewhere.
 */
#include "resolver/value/tracepoint/record_reads.h"

#include "resolver/common/refusal.h"
#include "resolver/plan/term.h"

#include <string.h>

struct site_record {
	struct arena *arena;
	struct site *site;
	const struct tep_format_field *sources;
	bool is_of_system_call;
};

/* The field of the record within which an address lies, or NULL. */
static const struct term *holder(const struct term *address)
{
	if (address->kind != TERM_OPERATION)
		return address->kind == TERM_FIELD ? address : NULL;
	return holder(address->left)
		       ?: address->operation == OPERATION_ADD ? holder(address->right)
							      : NULL;
}

/* Whether it is a word of the record or of what that points to, plus some offset. */
static bool starts_from_record(const struct term *address)
{
	if (address->kind == TERM_LOAD)
		return address->number == sizeof(long) &&
		       (holder(address->left) || starts_from_record(address->left));
	if (address->kind != TERM_OPERATION || address->operation == OPERATION_MULTIPLY ||
	    address->operation == OPERATION_SHIFT_LEFT)
		return false;
	return starts_from_record(address->left) ||
	       (address->operation == OPERATION_ADD && starts_from_record(address->right));
}

static bool is_users(const struct site_record *record, const struct term *address)
{
	return record->is_of_system_call && !holder(address) && starts_from_record(address) &&
	       !term_uses_fact(address, HIT_FACT_TASK);
}

static const struct tep_format_field *source_of(const struct site_record *record,
						const struct term *field)
{
	const struct tep_format_field *source = record->sources;

	while (strcmp(source->name, field->text) != 0)
		source = source->next;
	return source;
}

static const struct term *size_of(const struct site_record *record, const struct term *field)
{
	const struct tep_format_field *source = source_of(record, field);

	return source->flags & TEP_FIELD_IS_DYNAMIC ? term_field_size(record->arena, field->text)
						    : term_constant(record->arena, source->size);
}

/* The address, provided that it is not one of so many bytes that leave their field. */
static const struct term *bounded(const struct site_record *record, const struct term *address,
				  const struct term *bytes)
{
	const struct term *field = holder(address);
	int64_t distance;

	if (!field || !bytes)
		return address;

	const struct term *size = size_of(record, field);
	const struct term *offset = term_base(address, &distance) == field
					    ? term_constant(record->arena, distance)
					    : term_operate(OPERATION_SUBTRACT, address, field);
	const struct term *beyond = term_add(size, 1);
	const struct term *fits = term_operate(
		OPERATION_AND, term_operate(OPERATION_LESS, offset, beyond),
		term_operate(OPERATION_LESS, term_operate(OPERATION_ADD, offset, bytes), beyond));

	/* One of no size stands for all that follows it. */
	if (!source_of(record, field)->size || (fits->kind == TERM_CONSTANT && fits->number))
		return address;
	if (fits->kind == TERM_CONSTANT)
		return term_unknown(record->arena,
				    "it goes past the end of the tracepoint's field");
	return term_operate(OPERATION_PROVIDED, address, fits);
}

static const struct term *confined(const struct site_record *record, const struct term *term)
{
	if (term->kind == TERM_OPERATION)
		return term_operate(term->operation, confined(record, term->left),
				    confined(record, term->right));
	if (term->kind != TERM_LOAD)
		return term;
	return term_load(bounded(record, confined(record, term->left),
				 term_constant(record->arena, term->number)),
			 term->number, term->in_user_memory || is_users(record, term->left));
}

/* NULL for no formula. */
static const struct term *confined_formula(const struct site_record *record,
					   const struct formula *formula)
{
	return formula ? confined(record, term_of_formula(record->arena, formula, record->site))
		       : NULL;
}

/* Returns why it cannot be done, or NULL. */
static const char *replace(const struct site_record *record, struct formula **formula,
			   const struct term *term)
{
	if (!term || term->kind == TERM_UNKNOWN)
		return term ? term->text : NULL;
	formula_free(*formula);
	*formula = term_to_formula(term, record->site);
	return NULL;
}

/* How many bytes are read at the field's address, or NULL if a NUL decides. */
static const struct term *extent(const struct site_record *record, const struct field *field,
				 const struct term *length)
{
	if (field->kind == FIELD_STRING)
		return length;
	return term_with(OPERATION_MULTIPLY, length ?: term_constant(record->arena, field->count),
			 field->size);
}

static const char *confine_field(const struct site_record *record, struct field *field)
{
	const struct term *length = confined_formula(record, field->length);
	const struct term *address = confined_formula(record, field->address);
	const char *why = replace(record, &field->number, confined_formula(record, field->number));

	/* The length of a socket's address is only the most that it can have. */
	if (field->style == STYLE_SOCKADDR && address && length && address->kind == TERM_FIELD &&
	    length->kind == TERM_CONSTANT)
		length = term_operate(OPERATION_MINIMUM, length, size_of(record, address));
	if (address) {
		field->in_user_memory =
			!holder(address) && (field->in_user_memory || is_users(record, address));
		address = bounded(record, address, extent(record, field, length));
	}
	for (unsigned i = 0; !why && field->guards && i < field->guards->len; i++)
		why = replace(record, (struct formula **)&field->guards->pdata[i],
			      confined_formula(record, field->guards->pdata[i]));
	why = why ?: replace(record, &field->length, length);
	return why ?: replace(record, &field->address, address);
}

bool confine_reads(struct site *site, unsigned first, const struct tep_format_field *sources,
		   GError **error)
{
	owned(arena) arena = arena_new();
	struct site_record record = {arena, site, sources,
				     !g_strcmp0(site->system, "syscalls") ||
					     !g_strcmp0(site->system, "raw_syscalls")};

	for (unsigned i = first; i < site->fields->len; i++) {
		const char *why = confine_field(&record, site->fields->pdata[i]);

		if (why)
			return refuse(error, EINVAL, "%s; read less of it", why);
	}
	return true;
}
