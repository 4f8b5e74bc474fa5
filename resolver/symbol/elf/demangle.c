#include "resolver/symbol/elf/demangle.h"

#include "resolver/common/name.h"

#include <libiberty/demangle.h>
#include <limits.h>
#include <setjmp.h>
#include <string.h>

#define LONGEST_DEMANGLED 16384
#define RUST_HASH_LENGTH 20 /* "17h", sixteen digits and "E" */

static const struct {
	const char *word;
	enum symbol_kind kind;
} suffixes[] = {
	{"cold", SYMBOL_FRAGMENT},    {"part", SYMBOL_PART},	     {"isra", SYMBOL_CLONE},
	{"constprop", SYMBOL_CLONE},  {"specialized", SYMBOL_CLONE}, {"argprom", SYMBOL_CLONE},
	{"argelim", SYMBOL_CLONE},    {"llvm", SYMBOL_WHOLE},	     {"lto_priv", SYMBOL_WHOLE},
	{"localalias", SYMBOL_WHOLE}, {"__uniq", SYMBOL_WHOLE},
};

bool is_mangled(const char *raw)
{
	return raw[0] == '_' &&
	       (raw[1] == 'Z' || (raw[1] == 'R' && raw[2] && strchr("NICMXY", raw[2])));
}

enum symbol_kind symbol_kind_of(const char *raw, size_t *length)
{
	enum symbol_kind kind = SYMBOL_WHOLE;

	*length = strlen(raw);
	for (const char *dot = raw; *dot && (dot = strchr(dot + 1, '.'));) {
		size_t size = strcspn(dot + 1, ".");
		bool known = size && strspn(dot + 1, "0123456789") == size;

		if (dot[-1] == '.') /* Rust writes `::` so */
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
			if (strncmp(dot + 1, suffixes[i].word, size) == 0 &&
			    !suffixes[i].word[size]) {
				kind = MAX(kind, suffixes[i].kind);
				known = true;
			}
		}
		if (known)
			*length = MIN(*length, (size_t)(dot - raw));
	}
	return kind;
}

struct demangling {
	jmp_buf too_long;
	size_t length;
	char text[LONGEST_DEMANGLED + 1];
};

/* A short name can expand exponentially. The demanglers allocate nothing, so leaving is safe. */
static void collect(const char *piece, size_t length, void *opaque)
{
	struct demangling *demangling = opaque;

	if (length > LONGEST_DEMANGLED - demangling->length)
		longjmp(demangling->too_long, 1);
	if (length) /* an empty piece may be NULL */
		memcpy(demangling->text + demangling->length, piece, length);
	demangling->length += length;
	demangling->text[demangling->length] = '\0';
}

/* Takes a length and a name, unless libiberty would spell that in another way. */
static bool take_identifier(const char **at, const char *end, const char **name, size_t *length)
{
	for (*length = 0; g_ascii_isdigit(**at) && *length < NAME_MAX; ++*at)
		*length = *length * 10 + (**at - '0');
	*name = *at;
	if (!*length || *length >= (size_t)(end - *at) || strncmp(*name, "_GLOBAL_", 8) == 0)
		return false;
	*at += *length;
	return true;
}

/* Most C++ names are only identifiers within one another, which need no parser: "_ZN1a1bE...". */
static bool demangle_nested(const char *raw, size_t length, struct demangling *demangling)
{
	const char *at = raw + strlen("_ZN");
	char *out = demangling->text;
	const char *name;
	size_t size;

	if (raw[1] != 'Z' || raw[2] != 'N' || length > NAME_MAX)
		return false;
	at += *at == 'K';
	do {
		if (!take_identifier(&at, raw + length, &name, &size))
			return false;
		out = mempcpy(mempcpy(out, name, size), "::", 2);
	} while (g_ascii_isdigit(*at));

	if ((at[0] == 'C' || at[0] == 'D') && (at[1] == '1' || at[1] == '2') && at[2] == 'E') {
		if (at[0] == 'D')
			*out++ = '~';
		g_strlcpy(out, name, size + 1);
		return true;
	}
	out[-2] = '\0';
	return *at == 'E';
}

static bool demangle(const char *raw, size_t length, struct demangling *demangling)
{
	demangling->length = 0;
	if (setjmp(demangling->too_long))
		return false;
	if (raw[1] == 'R' ||
	    (length > RUST_HASH_LENGTH && !strncmp(raw + length - RUST_HASH_LENGTH, "17h", 3))) {
		if (rust_demangle_callback(raw, DMGL_NO_OPTS, collect, demangling))
			return demangling->length;
		demangling->length = 0;
	}
	return demangle_nested(raw, length, demangling) ||
	       (cplus_demangle_v3_callback(raw, DMGL_NO_OPTS, collect, demangling) &&
		demangling->length);
}

static bool demangle_signature(const char *raw, struct demangling *demangling)
{
	demangling->length = 0;
	if (setjmp(demangling->too_long))
		return false;
	return cplus_demangle_v3_callback(raw, DMGL_PARAMS | DMGL_RET_DROP, collect, demangling) &&
	       demangling->length;
}

GStrv mangled_parameters(const char *raw)
{
	struct demangling demangling;
	char *at = demangle_signature(raw, &demangling) ? strrchr(demangling.text, ')') : NULL;
	int depth = 0;

	if (!at)
		return NULL;
	for (*at = '\0'; at > demangling.text && depth >= 0;) {
		at--;
		depth += !!strchr(")>]}", *at) - !!strchr("(<[{", *at);
		if (!depth && *at == ',')
			*at = '\n';
	}
	return depth < 0 ? g_strsplit(at + 1, "\n ", -1) : NULL;
}

/* "[abi:cxx11]" is in nobody's source. */
static void drop_abi_tags(char *text)
{
	for (char *end; (text = strstr(text, "[abi:")) && (end = strchr(text, ']'));)
		memmove(text, end + 1, strlen(end + 1) + 1);
}

static bool needs_no_escape(const char *text)
{
	const unsigned char *end = (const unsigned char *)text;

	while (*end > ' ' && *end < 0x7f && *end != '/' && *end != '%')
		end++;
	return !*end && (const char *)end - text <= NAME_MAX;
}

static bool make_readable(const char *raw, size_t length, struct demangling *demangling)
{
	if (!is_mangled(raw) || !demangle(raw, length, demangling))
		return false;
	drop_abi_tags(demangling->text);
	return true;
}

const char *listed_name(const char *raw, size_t length, GStringChunk *strings)
{
	g_autofree char *cut = raw[length] ? g_strndup(raw, length) : NULL;
	struct demangling demangling;
	bool is_demangled = make_readable(cut ?: raw, length, &demangling);
	const char *text = is_demangled ? demangling.text : cut ?: raw;

	if (needs_no_escape(text))
		return is_demangled || cut ? g_string_chunk_insert(strings, text) : raw;

	g_autofree char *escaped = name_escape(text);
	return g_string_chunk_insert(strings, escaped);
}

char *uncut_name(const char *raw)
{
	size_t length = strlen(raw);
	struct demangling demangling;

	if (is_mangled(raw))
		symbol_kind_of(raw, &length);

	g_autofree char *stem = g_strndup(raw, length);
	const char *text = make_readable(stem, length, &demangling) ? demangling.text : stem;
	char *name = g_malloc(3 * strlen(text) + 1);

	*name_escape_into(name, text, strlen(text)) = '\0';
	return name;
}
