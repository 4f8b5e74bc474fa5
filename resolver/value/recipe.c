#include "resolver/value/recipe.h"

#include <string.h>

#define MAX_ERRNO 4095

static gboolean has_name(const struct field *field, const char *name)
{
	return strcmp(field->name, name) == 0;
}

void show_field(struct site *site, struct field *field)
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

void show_unknown(struct site *site, const char *name, const char *why)
{
	struct field *field = field_new(name, FIELD_UNKNOWN);

	field->why = g_strdup(why);
	show_field(site, field);
}

/* Only a pointer that the kernel fetches as it is can be null; the others are computed from one. */
static bool add_guards(struct fetcher *fetcher, struct field *field, const struct guard *guard)
{
	const struct arch *arch = fetcher->spot->arch;

	for (; guard; guard = guard->next) {
		const struct term *pointer = guard->pointer;
		const struct term *source = term_extension(pointer) ? pointer->left : pointer;

		if ((source->kind != TERM_REGISTER && source->kind != TERM_LOAD) ||
		    term_is_register(source, arch->registers[arch->stack_pointer]))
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

static bool fetch_recipe(struct fetcher *fetcher, struct field *field, const struct recipe *recipe)
{
	if (recipe->number)
		return (field->number = fetch_number(fetcher, recipe->number));

	int index = fetch_memory(fetcher, recipe->address, recipe->in_user_memory, recipe->form);
	field->fetch = index;
	return index >= 0 &&
	       (!recipe->length || (field->length = fetch_number(fetcher, recipe->length)));
}

/* The kernel flags a string that faults, but neither a number nor an array. */
static void allow_narrow_pointers(struct fetcher *fetcher, struct field *field,
				  struct recipe *recipe)
{
	const struct term *check = fetch_narrow_check(
		fetcher->spot, recipe->number ?: term_load(recipe->address, 1, false));

	fetcher->follows_narrow = check && (recipe->number || recipe->form.kind == FETCH_STRING);
	if (!fetcher->follows_narrow)
		return;
	if (recipe->number)
		recipe->number = term_operate(OPERATION_PROVIDED, recipe->number, check);
	field->why = g_strdup("the kernel cannot follow a 32-bit pointer that is in memory, unless "
			      "the 4 bytes after it are zero");
}

void recipe_add(struct fetcher *fetcher, struct field *field, const struct value *value,
		struct recipe recipe)
{
	unsigned before = fetcher->site->fetches->len;

	if (recipe.number && value->maybe_error && value->guards)
		recipe.number = term_operate(
			OPERATION_PROVIDED, recipe.number,
			term_with(OPERATION_LESS, value->maybe_error, (uint64_t)-MAX_ERRNO));
	allow_narrow_pointers(fetcher, field, &recipe);

	bool is_fetched =
		fetch_recipe(fetcher, field, &recipe) && add_guards(fetcher, field, value->guards);

	fetcher->follows_narrow = false;
	if (is_fetched) {
		show_field(fetcher->site, field);
		return;
	}
	g_array_set_size(fetcher->site->fetches, before);
	show_unknown(fetcher->site, field->name, fetcher->why);
	field_free(field);
}
