#include "resolver/value/tracepoint/named_fields.h"

#include "resolver/common/refusal.h"
#include "resolver/value/tracepoint/print_words.h"
#include "resolver/value/tracepoint/record_fields.h"
#include "resolver/value/tracepoint/record_type.h"
#include "resolver/value/type/btf_type.h"

#include <bpf/btf.h>

/* Unrelated enums may each have that name, with different values. It then maps to NULL. */
static void add_constant(GHashTable *by_name, const struct enumerator *enumerator)
{
	const int64_t *known;

	if (!g_hash_table_lookup_extended(by_name, enumerator->name, NULL, (void **)&known))
		g_hash_table_insert(by_name, g_strdup(enumerator->name),
				    g_memdup2(&enumerator->value, sizeof(enumerator->value)));
	else if (known && *known != enumerator->value)
		g_hash_table_insert(by_name, g_strdup(enumerator->name), NULL);
}

static GHashTable *read_constants(const struct pc_context *context)
{
	GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (uint32_t id = 1; context->btf && id < btf__type_cnt(context->btf); id++) {
		if (!btf_is_any_enum(btf__type_by_id(context->btf, id)))
			continue;

		struct type type = btf_type(context, id);
		g_autoptr(GArray) enumerators = type_enumerators(&type);
		for (unsigned i = 0; i < enumerators->len; i++)
			add_constant(by_name, &g_array_index(enumerators, struct enumerator, i));
	}
	return by_name;
}

static bool find_constant(void *data, const char *name, int64_t *value)
{
	struct kernel_constants *constants = data;

	constants->by_name = constants->by_name ?: read_constants(constants->context);

	const int64_t *found = g_hash_table_lookup(constants->by_name, name);
	if (found)
		*value = *found;
	return found;
}

void kernel_constants_clear(struct kernel_constants *constants)
{
	g_clear_pointer(&constants->by_name, g_hash_table_unref);
}

static uint64_t with_sign(const struct field *field, uint64_t bits)
{
	operation_apply(OPERATION_EXTEND_SIGNED, bits, (uint64_t)8 * field->size, &bits);
	return bits;
}

/* Takes the words. */
static void set_words(struct field *field, GArray *words)
{
	for (unsigned i = 0; field->is_signed && i < words->len; i++) {
		struct enumerator *word = &g_array_index(words, struct enumerator, i);

		word->value = (int64_t)with_sign(field, (uint64_t)word->value);
		word->mask = with_sign(field, word->mask);
	}
	field->enumerators = words;
}

static bool refuse_wordless(const struct print_arguments *arguments, const char *name,
			    GError **error)
{
	if (arguments->other_field)
		return refuse(error, EINVAL,
			      "the print format's words for %s depend on %s; use enum(NAME), or "
			      "drop the cast",
			      name, arguments->other_field);
	if (arguments->unknown_constant)
		return refuse(error, ENODATA,
			      "the print format's words for %s need the value of %s, which the "
			      "kernel's BTF does not give; use enum(NAME), or drop the cast",
			      name, arguments->unknown_constant);
	if (arguments->has_table)
		return refuse(error, EOPNOTSUPP,
			      "the print format computes its words for %s in a way that probefs "
			      "cannot follow; use enum(NAME), or drop the cast",
			      name);
	return refuse(error, EINVAL,
		      "the print format has no words for %s; use enum(NAME), flags(PREFIX) or "
		      "another type, or drop the cast",
		      name);
}

bool add_in_words(struct site *site, const char *name, const struct tep_format_field *source,
		  const char *format, struct kernel_constants *constants, GError **error)
{
	struct type type = record_number_type(source);

	if (!type.size || source->flags & TEP_FIELD_IS_ARRAY)
		return refuse(error, EINVAL, "only a number has a name; drop the cast");

	owned(print_arguments) arguments = print_arguments_of(
		format, source->name, &(struct print_constants){find_constant, constants});
	bool are_flags;
	g_autoptr(GArray) words = print_words(arguments, type.size, &are_flags);

	if (!words->len)
		return refuse_wordless(arguments, source->name, error);
	type = type_integer(type.size, type.is_signed && !are_flags);

	struct field *field = recorded_number(site, name, source, &type);
	field->kind = are_flags ? FIELD_HEX : FIELD_ENUM;
	field->style = are_flags ? STYLE_FLAGS : STYLE_PLAIN;
	set_words(field, g_steal_pointer(&words));
	field_add(site, field);
	return true;
}

void add_with_words(struct site *site, const char *name, const struct tep_format_field *source,
		    const char *format)
{
	add_recorded(site, name, source);

	struct field *field = site->fields->pdata[site->fields->len - 1];
	if (!field->number)
		return;

	owned(print_arguments) arguments =
		print_arguments_of(format, source->name, &(struct print_constants){0});
	bool are_flags;
	g_autoptr(GArray) words = print_words(arguments, field->size, &are_flags);

	if (words->len)
		set_words(field, g_steal_pointer(&words));
}
