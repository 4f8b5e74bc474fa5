#include "resolver/value/type/named_type.h"

#include "resolver/common/refusal.h"
#include "resolver/value/type/complete.h"

#include <dwarf.h>
#include <elf.h>
#include <string.h>

struct type type_c_integer(unsigned size, bool is_signed)
{
	static const char *const names[][2] = {[1] = {"unsigned char", "signed char"},
					       [2] = {"unsigned short", "short"},
					       [4] = {"unsigned int", "int"},
					       [8] = {"unsigned long long", "long long"}};
	struct type type = type_integer(size, is_signed);

	type.name = names[size][is_signed];
	return type;
}

static unsigned count_word(char **words, const char *word)
{
	unsigned count = 0;

	for (; *words; words++)
		count += g_ascii_strcasecmp(*words, word) == 0;
	return count;
}

/* A compiler's option can change its sign, as the kernel's has since 6.2. */
static struct type plain_char(const struct pc_context *context)
{
	unsigned machine = context->arch->elf_machine;
	struct type type = type_integer(1, machine == EM_X86_64 || machine == EM_386);
	struct type own;

	type.name = "char";
	if (!context->is_go && type_find(context, DW_TAG_base_type, "char", &own) &&
	    type_is_char(&own))
		return own;
	return type;
}

/* Of C's own words, in any order. */
static bool find_reserved(const struct pc_context *context, const char *name, struct type *type)
{
	g_auto(GStrv) words = g_strsplit(name, " ", -1);
	unsigned count = g_strv_length(words);
	unsigned signs = count_word(words, "signed") + count_word(words, "unsigned");
	unsigned ints = count_word(words, "int");
	unsigned longs = count_word(words, "long");
	unsigned rest = count - signs - ints;
	bool is_signed = !count_word(words, "unsigned");
	unsigned word_size = context->arch->word_size;

	if (count_word(words, "void")) {
		*type = (struct type){.kind = TYPE_VOID};
		return count == 1;
	}
	if (count_word(words, "char")) {
		*type = signs ? type_c_integer(1, is_signed) : plain_char(context);
		return signs <= 1 && count == signs + 1;
	}
	if (count_word(words, "short"))
		*type = type_c_integer(2, is_signed);
	else if (longs || (context->is_go && !signs))
		*type = type_c_integer(longs == 2 ? 8 : word_size, is_signed);
	else
		*type = type_c_integer(4, is_signed);
	return signs <= 1 && ints <= 1 && (rest <= 1 || (rest == 2 && longs == 2));
}

/* u32, __s16, uint8_t, Rust's i64 and Go's uint16. */
static bool find_sized(const char *name, struct type *type)
{
	static const struct {
		const char *prefix, *suffix;
	} forms[] = {{"u", ""},	     {"s", ""},	    {"i", ""},	  {"__u", ""}, {"__s", ""},
		     {"uint", "_t"}, {"int", "_t"}, {"uint", ""}, {"int", ""}};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		for (unsigned size = 1; size <= sizeof(uint64_t); size *= 2) {
			g_autofree char *own = g_strdup_printf("%s%u%s", forms[i].prefix, 8 * size,
							       forms[i].suffix);

			if (strcmp(own, name) == 0) {
				*type = type_c_integer(size, !strchr(forms[i].prefix, 'u'));
				return true;
			}
		}
	return false;
}

static bool find_built_in(const struct pc_context *context, const char *name, struct type *type)
{
	static const char *const signed_words[] = {"ssize_t", "intptr_t", "ptrdiff_t", "isize",
						   NULL};
	static const char *const unsigned_words[] = {"size_t", "uintptr_t", "usize", "uintptr",
						     NULL};
	bool is_signed = g_strv_contains(signed_words, name);

	if (is_signed || g_strv_contains(unsigned_words, name))
		*type = type_c_integer(context->arch->word_size, is_signed);
	else if (context->is_go && strcmp(name, "byte") == 0)
		*type = type_c_integer(1, false);
	else if (strcmp(name, "bool") == 0 || strcmp(name, "_Bool") == 0)
		*type = (struct type){.kind = TYPE_BOOL, .name = "bool", .size = 1};
	else if (strcmp(name, "float") == 0)
		*type = (struct type){.kind = TYPE_FLOAT, .name = "float", .size = sizeof(float)};
	else if (strcmp(name, "double") == 0)
		*type = (struct type){.kind = TYPE_FLOAT, .name = "double", .size = sizeof(double)};
	else
		return find_sized(name, type);
	return true;
}

static bool find_in_target(const struct pc_context *context, const struct type_name *name,
			   struct type *type, GError **error)
{
	static const struct {
		const char *keyword;
		int tag;
	} tags[] = {{NULL, DW_TAG_typedef},
		    {"struct", DW_TAG_structure_type},
		    {"class", DW_TAG_class_type},
		    {"union", DW_TAG_union_type},
		    {"enum", DW_TAG_enumeration_type}};

	for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
		if ((!name->keyword || g_strcmp0(name->keyword, tags[i].keyword) == 0) &&
		    type_find(context, tags[i].tag, name->name, type))
			return true;
	return refuse(error, EINVAL, "there is no type `%s`; check its spelling", name->name);
}

static bool find_innermost(const struct pc_context *context, const struct type_name *name,
			   struct type *type, GError **error)
{
	if (!name->keyword && type_name_is_reserved(name))
		return find_reserved(context, name->name, type) ||
		       refuse(error, EINVAL, "`%s` is no type of C; drop one of its words",
			      name->name);
	return (!name->keyword && find_built_in(context, name->name, type)) ||
	       find_in_target(context, name, type, error);
}

bool type_named(const struct pc_context *context, struct arena *arena, const struct type_name *name,
		struct type *type, GError **error)
{
	if (!find_innermost(context, name, type, error))
		return false;
	if (name->is_const)
		*type = type_const(arena, *type);
	for (unsigned i = 0; i < name->pointers; i++)
		*type = type_pointer_to(arena, *type, context->arch->word_size);
	return true;
}
