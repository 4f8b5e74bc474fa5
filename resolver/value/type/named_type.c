#include "resolver/value/type/named_type.h"

#include "resolver/common/refusal.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/type_search.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"
#include "resolver/value/type/type_text.h"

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

/* The definitions that a name could mean, as far as the search has come. */
struct type_choice {
	const struct type_name *name;
	bool is_found;
	struct type type;
	const char *full_name; /* or NULL */
	char *doubt;	       /* why none can be chosen, or NULL */
};

static bool have_same_members(const struct type *one, const struct type *other)
{
	g_autoptr(GArray) first = type_members(one);
	g_autoptr(GArray) second = type_members(other);

	for (unsigned i = 0; i < first->len && first->len == second->len; i++) {
		const struct member *own = &g_array_index(first, struct member, i);
		const struct member *twin = &g_array_index(second, struct member, i);

		if (g_strcmp0(own->name, twin->name) != 0 || own->bit_offset != twin->bit_offset)
			return false;
	}
	return first->len == second->len;
}

static bool are_alike(struct type one, struct type other)
{
	one = type_resolve(one);
	other = type_resolve(other);

	g_autofree char *first = type_text(&one, "");
	g_autofree char *second = type_text(&other, "");
	return strcmp(first, second) == 0 &&
	       (one.is_declaration || other.is_declaration ||
		(one.size == other.size && have_same_members(&one, &other)));
}

static bool fits_keyword(const struct type *type, const char *keyword)
{
	if (keyword && strcmp(keyword, "class") == 0)
		keyword = "struct";
	return !keyword || g_strcmp0(type->keyword, keyword) == 0;
}

/* As in C, a typedef is meant before the tag of the same name. */
static void consider(struct type_choice *choice, struct type type, const char *full_name)
{
	bool is_namesake = choice->is_found && g_strcmp0(full_name, choice->full_name) == 0;
	bool differs_in_kind = (type.kind == TYPE_TYPEDEF) != (choice->type.kind == TYPE_TYPEDEF);

	if (choice->doubt || !fits_keyword(&type, choice->name->keyword))
		return;
	if (!choice->is_found || (is_namesake && differs_in_kind && type.kind == TYPE_TYPEDEF)) {
		choice->is_found = true;
		choice->type = type;
		choice->full_name = full_name;
	} else if (!(is_namesake && differs_in_kind) && !are_alike(choice->type, type)) {
		choice->doubt =
			is_namesake
				? g_strdup("several source files each define their own; "
					   "use an offset, as in +8(p):u32")
				: g_strdup_printf("write %s or %s", choice->full_name, full_name);
	}
}

static void consider_dwarf(struct type_choice *choice, const struct pc_context *context,
			   const GArray *matches)
{
	for (unsigned i = 0; matches && i < matches->len; i++) {
		struct type_match *match = &g_array_index(matches, struct type_match, i);

		consider(choice, dwarf_type(context, &match->die), match->name);
	}
}

static void consider_btf(struct type_choice *choice, const struct pc_context *context)
{
	g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(struct type));

	btf_types_named(context, choice->name->name, types);
	for (unsigned i = 0; i < types->len; i++)
		consider(choice, g_array_index(types, struct type, i), NULL);
}

/* The function's own types hide its file's, and those the rest. BTF is the faster to search. */
static void search_types(struct type_choice *choice, const struct pc_context *context)
{
	g_autoptr(GArray) matches = type_matches_new();
	const char *name = choice->name->name;
	Dwarf_Die origin = context->function ? die_origin(context->function) : context->unit;
	Dwarf_Die unit;

	if (origin.addr && dwarf_tag(&origin) == DW_TAG_subprogram)
		type_search(&origin, name, matches);
	if (origin.addr && !matches->len && dwarf_diecu(&origin, &unit, NULL, NULL))
		type_search(&unit, name, matches);
	consider_dwarf(choice, context, matches);
	if (!choice->is_found && context->btf)
		consider_btf(choice, context);
	else if (!choice->is_found && context->lookups && context->lookups->types)
		consider_dwarf(choice, context, context->lookups->types(context, name));
}

static bool find_by_tag(const struct pc_context *context, const struct type_name *name,
			struct type *type)
{
	static const int tags[] = {DW_TAG_typedef, DW_TAG_structure_type, DW_TAG_union_type,
				   DW_TAG_enumeration_type};

	for (size_t i = name->keyword != NULL; i < G_N_ELEMENTS(tags); i++)
		if (type_find(context, tags[i], name->name, type) &&
		    fits_keyword(type, name->keyword))
			return true;
	return false;
}

static bool find_in_target(const struct pc_context *context, const struct type_name *name,
			   struct type *type, GError **error)
{
	struct type_choice choice = {.name = name};

	search_types(&choice, context);

	g_autofree char *doubt = choice.doubt;
	*type = choice.type;
	if (doubt)
		return refuse(error, EINVAL, "different types are called `%s`: %s", name->name,
			      doubt);

	/* The kernel's other images may have it. */
	return choice.is_found || (context->in_kernel && find_by_tag(context, name, type)) ||
	       refuse(error, EINVAL,
		      "there is no type `%s`; check its spelling, and that there is DWARF or BTF",
		      name->name);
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
