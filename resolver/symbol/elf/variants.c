#include "resolver/symbol/elf/variants.h"

#include "resolver/symbol/elf/demangle.h"
#include "resolver/symbol/elf/symbols.h"

#include <string.h>

#define UNRELATED G_MININT

/* A number, with `n` for a minus sign, and then `_`. */
static bool take_number(const char **at, int64_t *number)
{
	bool is_negative = **at == 'n';
	char *end;
	uint64_t size = g_ascii_strtoull(*at + is_negative, &end, 10);

	if (end == *at + is_negative || *end != '_')
		return false;
	*number = (int64_t)(is_negative ? -size : size);
	*at = end + 1;
	return true;
}

static bool take_adjustment(const char **at, struct thunk *thunk)
{
	int64_t slot;

	if (**at != 'h' && **at != 'v')
		return false;
	thunk->is_virtual = *(*at)++ == 'v';
	return take_number(at, &thunk->offset) && (!thunk->is_virtual || take_number(at, &slot));
}

bool thunk_read(const char *raw, struct thunk *thunk)
{
	struct thunk of_result;

	if (!g_str_has_prefix(raw, "_ZT"))
		return false;
	raw += strlen("_ZT");
	*thunk = (struct thunk){.is_covariant = *raw == 'c'};
	thunk->target = raw + thunk->is_covariant;
	return take_adjustment(&thunk->target, thunk) &&
	       (!thunk->is_covariant || take_adjustment(&thunk->target, &of_result));
}

/* Without a thunk's prefix or a compiler's suffix, as a new string; NULL if it is not C++. */
static char *plain_name(const char *raw)
{
	struct thunk thunk;

	if (!raw || !g_str_has_prefix(raw, "_Z"))
		return NULL;

	const char *rest = thunk_read(raw, &thunk) ? thunk.target : raw + strlen("_Z");
	size_t length;

	symbol_kind_of(rest, &length);
	return g_strdup_printf("_Z%.*s", (int)length, rest);
}

bool thunk_is_to(const char *raw, const char *method)
{
	struct thunk thunk;

	if (!thunk_read(raw, &thunk))
		return false;

	g_autofree char *target = plain_name(raw);
	g_autofree char *wanted = plain_name(method);
	return g_strcmp0(target, wanted) == 0;
}

/* The listed name leaves out the offsets, so any will do. */
GStrv thunk_names(const char *method)
{
	static const char *const prefixes[] = {"_ZThn8_", "_ZTv0_n24_", "_ZTch0_h8_"};
	g_autofree char *plain = plain_name(method);
	GStrv names = g_new0(char *, G_N_ELEMENTS(prefixes) + 1);

	for (size_t i = 0; plain && i < G_N_ELEMENTS(prefixes); i++) {
		g_autofree char *raw = g_strconcat(prefixes[i], plain + strlen("_Z"), NULL);

		names[i] = symbols_listed_name(raw);
	}
	return names;
}

/* The digit that differs could also be in the name of a class or of a parameter's type. */
static bool read_the_same(const char *first, const char *second)
{
	g_autofree char *first_name = symbols_listed_name(first);
	g_autofree char *second_name = symbols_listed_name(second);
	g_auto(GStrv) first_types = mangled_parameters(first);
	g_auto(GStrv) second_types = mangled_parameters(second);

	return strcmp(first_name, second_name) == 0 && first_types && second_types &&
	       g_strv_equal((const char *const *)first_types, (const char *const *)second_types);
}

/* By how much the second's variant is later than the first's, or UNRELATED. */
static int variant_distance(const char *first_raw, const char *second_raw)
{
	g_autofree char *first = plain_name(first_raw);
	g_autofree char *second = plain_name(second_raw);
	size_t at = 0;

	if (!first || !second)
		return UNRELATED;
	while (first[at] && first[at] == second[at])
		at++;
	if (first[at] == second[at])
		return 0;
	return g_ascii_isdigit(first[at]) && g_ascii_isdigit(second[at]) &&
			       strcmp(first + at + 1, second + at + 1) == 0 &&
			       read_the_same(first, second)
		       ? second[at] - first[at]
		       : UNRELATED;
}

bool is_same_function(const char *first, const char *second)
{
	return variant_distance(first, second) != UNRELATED;
}

bool may_lead_to(const char *from, const char *to)
{
	int distance = variant_distance(from, to);
	struct thunk thunk;

	return distance > 0 || (distance == 0 && thunk_read(from, &thunk));
}

/* "CI1" is an inherited constructor, which its base class follows. */
bool may_have_variants(const char *raw)
{
	if (!raw || !g_str_has_prefix(raw, "_Z"))
		return false;
	for (const char *at = raw; (at = strpbrk(at, "CD")); at++)
		if (at[1] == 'I' ? g_ascii_isdigit(at[2])
				 : g_ascii_isdigit(at[1]) && at[2] && strchr("EIB", at[2]))
			return true;
	return false;
}

bool is_deleting_destructor(const char *raw, const char *listed)
{
	g_autofree char *plain = strstr(listed, "::~") ? plain_name(raw) : NULL;

	return plain && g_str_has_suffix(plain, "D0Ev");
}
