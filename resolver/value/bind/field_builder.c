#include "resolver/value/bind/field_builder.h"

#include <string.h>

#define MAX_ERRNO 4095

static gboolean has_name(const struct field *field, const char *name)
{
	return strcmp(field->name, name) == 0;
}

void field_add(struct site *site, struct field *field)
{
	g_autofree char *first = g_strdup(field->name);

	for (unsigned copy = 2; g_ptr_array_find_with_equal_func(site->fields, field->name,
								 (GEqualFunc)has_name, NULL);
	     copy++) {
		g_free(field->name);
		field->name = g_strdup_printf("%s_%u", first, copy);
	}
	g_ptr_array_add(site->fields, field);
}

void field_add_unknown(struct site *site, const char *name, const char *why)
{
	struct field *field = field_new(name, FIELD_UNKNOWN);

	field->why = g_strdup(why);
	field_add(site, field);
}

/* Only a pointer that the kernel fetches as it is can be null; the others are computed from one. */
static bool add_guards(struct fetcher *fetcher, struct field *field, const struct guard *guard)
{
	const struct arch *arch = fetcher->context->arch;

	for (; guard; guard = guard->next) {
		const struct term *pointer = guard->pointer;
		const struct term *operand = term_extension(pointer) ? pointer->left : pointer;

		if ((operand->kind != TERM_REGISTER && operand->kind != TERM_LOAD) ||
		    term_is_register(operand, arch->registers[arch->stack_pointer]))
			continue;

		struct formula *formula = fetch_number(fetcher, pointer);
		if (!formula)
			return false;

		int index = formula_as_fetch(formula);
		formula_free(formula);
		if (index >= 0)
			field_add_guard(field, index);
	}
	return true;
}

static bool fetch_field(struct fetcher *fetcher, struct field *field,
			const struct field_source *source)
{
	if (source->number)
		return (field->number = fetch_number(fetcher, source->number));

	int index = fetch_memory(fetcher, source->address, source->in_user_memory, source->form);
	field->fetch = index;
	return index >= 0 &&
	       (!source->length || (field->length = fetch_number(fetcher, source->length)));
}

/* The kernel flags a string that faults, but neither a number nor an array. */
static void allow_narrow_pointers(struct fetcher *fetcher, struct field *field,
				  struct field_source *source)
{
	const struct term *check = fetch_narrow_check(
		fetcher->context, source->number ?: term_load(source->address, 1, false));

	fetcher->follows_narrow = check && (source->number || source->form.kind == FETCH_STRING);
	if (!fetcher->follows_narrow)
		return;
	if (source->number)
		source->number = term_operate(OPERATION_PROVIDED, source->number, check);
	field->why = g_strdup("the kernel cannot follow a 32-bit pointer that is in memory, unless "
			      "the 4 bytes after it are zero");
}

void field_build(struct fetcher *fetcher, struct field *field, const struct value *value,
		 struct field_source source)
{
	unsigned before = fetcher->site->fetches->len;

	if (source.number && value->maybe_error && value->guards)
		source.number = term_operate(
			OPERATION_PROVIDED, source.number,
			term_with(OPERATION_LESS, value->maybe_error, (uint64_t)-MAX_ERRNO));
	allow_narrow_pointers(fetcher, field, &source);

	bool is_fetched =
		fetch_field(fetcher, field, &source) && add_guards(fetcher, field, value->guards);

	fetcher->follows_narrow = false;
	if (is_fetched) {
		field_add(fetcher->site, field);
		return;
	}
	g_array_set_size(fetcher->site->fetches, before);
	field_add_unknown(fetcher->site, field->name, fetcher->why);
	field_free(field);
}
