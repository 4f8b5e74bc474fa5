/*
 * A type that is made here bears its whole text as its name, such as "const struct sk_buff *", and
 * its next link is parsed from that. A struct is only declared, so type_complete looks it up.
 */
#include "resolver/value/tracepoint/record_type.h"

#include "resolver/value/type/complete.h"

#include <dwarf.h>
#include <string.h>

/* With single spaces, and without the words that change nothing in how it is read. */
static const char *bare_text(const char *text, size_t length)
{
	static const char *const idle[] = {"const",	 "volatile",  "__user", "__rcu",
					   "__data_loc", "__rel_loc", NULL};
	g_autoptr(GString) bare = g_string_new(NULL);

	for (size_t at = 0; at < length;) {
		size_t size = MIN(strcspn(text + at, " *") ?: 1, length - at);
		g_autofree char *word = g_strndup(text + at, size);

		at += size;
		if (*word != ' ' && !g_strv_contains(idle, word))
			g_string_append_printf(bare, "%s%s", bare->len ? " " : "", word);
	}
	return g_intern_string(bare->str);
}

/* Of an array, that of its elements. */
static const char *element_text(const struct tep_format_field *source)
{
	return bare_text(source->type, strcspn(source->type, "["));
}

static bool is_size(unsigned size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

bool record_is_text(const struct tep_format_field *source)
{
	const char *type = source->type;

	if (!(source->flags & TEP_FIELD_IS_ARRAY) || !source->size)
		return false;
	if (source->flags & TEP_FIELD_IS_DYNAMIC)
		type += strcspn(type, " ") + 1;
	return g_str_has_prefix(type, "char[") || g_str_has_prefix(type, "const char[");
}

/* A system call's tracepoint widens every argument to an unsigned word, but names its real type. */
struct type record_number_type(const struct tep_format_field *source)
{
	unsigned size =
		source->flags & TEP_FIELD_IS_ARRAY ? source->elementsize : (unsigned)source->size;
	const char *text =
		source->type + (g_str_has_prefix(source->type, "const ") ? strlen("const ") : 0);
	struct type type;

	if (!is_size(size))
		return (struct type){.kind = TYPE_UNKNOWN};
	if (tracepoint_format_integer(text, sizeof(long), &type) && type.size <= size)
		return type;
	type = type_integer(size, source->flags & TEP_FIELD_IS_SIGNED);
	if (source->flags & TEP_FIELD_IS_POINTER)
		type = type_word(size);
	else if (strcmp(text, "bool") == 0)
		type.kind = TYPE_BOOL;
	return type;
}

/* As u16, __s64 and __be32. */
static bool is_sized_integer(const char *text, struct type *type)
{
	const char *name = text + strspn(text, "_");
	const char *digits = name + strcspn(name, G_CSET_DIGITS);
	g_autofree char *letters = g_strndup(name, digits - name);
	guint64 bits;

	if (!g_strv_contains((const char *[]){"u", "s", "be", "le", NULL}, letters) ||
	    !g_ascii_string_to_unsigned(digits, 10, 8, 64, &bits, NULL) || bits % 8 ||
	    !is_size(bits / 8))
		return false;
	*type = type_integer(bits / 8, *letters == 's');
	return true;
}

/* Those that need neither BTF nor DWARF. The kernel's char is unsigned from Linux 6.2 on. */
static bool is_common_integer(const char *text, struct type *type)
{
	if (g_str_has_suffix(text, "char") && (!text[4] || g_str_has_suffix(text, "signed char")))
		*type = type_integer(1, *text == 's');
	else if (!strcmp(text, "short") || !strcmp(text, "unsigned short"))
		*type = type_integer(2, *text == 's');
	else if (!strcmp(text, "long long") || !strcmp(text, "unsigned long long"))
		*type = type_integer(8, *text == 'l');
	else if (!is_sized_integer(text, type) &&
		 !tracepoint_format_integer(text, sizeof(long), type))
		return false;
	type->name = text;
	return true;
}

static struct type next(const struct type *type);

static void no_members(const struct type *type G_GNUC_UNUSED, GArray *members G_GNUC_UNUSED)
{
}

static const struct type_ops text_ops = {.next = next, .members = no_members};

/* What follows "struct ", "union " or "enum ". */
static const char *tag_of(const char *text)
{
	return text + strcspn(text, " ") + 1;
}

static struct type from_text(const struct pc_context *context, const char *text)
{
	struct type type = {.name = text, .ops = &text_ops, .context = context};
	struct type integer;

	if (g_str_has_suffix(text, "*")) {
		type.kind = TYPE_POINTER;
		type.size = context->arch->word_size;
	} else if (g_str_has_prefix(text, "struct ") || g_str_has_prefix(text, "union ")) {
		type.kind = TYPE_STRUCT;
		type.keyword = *text == 's' ? "struct" : "union";
		type.name = tag_of(text);
		type.is_declaration = true;
	} else if (strcmp(text, "void") == 0) {
		type.kind = TYPE_VOID;
	} else if (is_common_integer(text, &integer)) {
		return integer;
	} else {
		type.kind = TYPE_TYPEDEF;
	}
	return type;
}

static struct type look_up(const struct type *name)
{
	const char *tag = g_str_has_prefix(name->name, "enum ") ? tag_of(name->name) : NULL;
	struct type type;

	if (tag ? type_find(name->context, DW_TAG_enumeration_type, tag, &type)
		: type_find(name->context, DW_TAG_typedef, name->name, &type))
		return type;
	return (struct type){.kind = TYPE_UNKNOWN, .name = name->name};
}

static struct type next(const struct type *type)
{
	if (type->kind == TYPE_POINTER)
		return from_text(type->context, bare_text(type->name, strlen(type->name) - 1));
	return type->kind == TYPE_TYPEDEF ? look_up(type) : (struct type){.kind = TYPE_VOID};
}

/* The format's size and sign hold for a number, whatever its type is called. */
static struct type single_type(const struct pc_context *context,
			       const struct tep_format_field *source)
{
	struct type named = from_text(context, element_text(source));
	struct type number = record_number_type(source);

	if (source->flags & TEP_FIELD_IS_DYNAMIC || number.kind == TYPE_UNKNOWN ||
	    named.kind == TYPE_STRUCT || (named.kind == TYPE_POINTER && named.size == number.size))
		return named;
	number.name = named.name;
	number.context = context;
	number.ops = &text_ops;
	return number;
}

static struct type next_element(const struct type *array)
{
	return single_type(
		array->context,
		&(struct tep_format_field){.type = (char *)array->name,
					   .size = (int)array->id,
					   .flags = array->is_signed ? TEP_FIELD_IS_SIGNED : 0});
}

/* An array's `id` is the size of its elements, which the format gives only for a fixed one. */
struct type record_type(const struct pc_context *context, const struct tep_format_field *source)
{
	static const struct type_ops array_ops = {.next = next_element};
	unsigned size = source->flags & TEP_FIELD_IS_DYNAMIC ? 0 : source->elementsize;

	if (!(source->flags & TEP_FIELD_IS_ARRAY))
		return single_type(context, source);
	return (struct type){.kind = TYPE_ARRAY,
			     .name = bare_text(source->type, strlen(source->type)),
			     .count = size ? source->size / size : 0,
			     .is_signed = source->flags & TEP_FIELD_IS_SIGNED,
			     .ops = &array_ops,
			     .context = context,
			     .id = size};
}

struct type record_type_to_follow(struct type type)
{
	if (type.ops != &text_ops || type.kind != TYPE_INTEGER)
		return type;

	struct type named = type_resolve(from_text(type.context, type.name));
	return named.kind == TYPE_POINTER && named.size == type.size ? named : type;
}
