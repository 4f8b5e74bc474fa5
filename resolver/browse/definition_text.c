/*
 * The text is C that a compiler takes, as far as the type is one of C's. A struct, union or enum
 * without a name is written out where it is used, and its members' offsets count from the start of
 * the outermost struct, as `args` needs them.
 */
#include "resolver/browse/definition_text.h"

#include "resolver/common/name.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"
#include "resolver/value/type/type_text.h"
#include "resolver/value/type/variant_part.h"

#include <inttypes.h>
#include <string.h>

#define INDENT 4
#define COMMENT_COLUMN 56
#define LARGEST_TEXT (4 << 20) /* only corrupt types come near it */
#define UNNAMED "{...}"	       /* as type_text writes it */

static bool is_composite(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_ENUM;
}

struct type type_innermost(struct type type, struct type *last_typedef)
{
	*last_typedef = (struct type){.kind = TYPE_UNKNOWN};
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++, type = type_next(&type)) {
		if (type.kind == TYPE_TYPEDEF)
			*last_typedef = type;
		else if (type.kind != TYPE_POINTER && type.kind != TYPE_ARRAY &&
			 type.kind != TYPE_QUALIFIER)
			break;
	}
	return type;
}

static void add_line(GString *text, unsigned depth, const char *code, const char *comment)
{
	g_autofree char *safe = printable_copy(code);
	int indent = (int)depth * INDENT;

	if (comment)
		g_string_append_printf(text, "%*s%-*s /* %s */\n", indent, "",
				       MAX(COMMENT_COLUMN - indent, 0), safe, comment);
	else
		g_string_append_printf(text, "%*s%s\n", indent, "", safe);
}

static void add_declaration(GString *text, unsigned depth, const char *code, struct type type,
			    uint64_t bit_offset, const char *comment);

static bool find_size(struct type type, uint64_t *size)
{
	uint64_t count = 1;
	struct type inner;
	const char *class_name;

	type = type_complete(type);
	for (unsigned depth = 0; type.kind == TYPE_ARRAY && depth < TYPE_MAX_DEPTH; depth++) {
		count *= type.count;
		type = type_complete(type_next(&type));
	}
	*size = type.size;
	if (!dwarf_vector(&type, &inner, size) &&
	    !dwarf_member_pointer(&type, &inner, &class_name, size) && !type.size &&
	    (type.is_declaration || (type.kind != TYPE_STRUCT && type.kind != TYPE_INTEGER)))
		return false;
	*size *= count;
	return true;
}

static char *layout_comment(const struct member *member, uint64_t bit_offset)
{
	uint64_t bytes;
	g_autofree char *size = find_size(member->type, &bytes) ? g_strdup_printf("%" PRIu64, bytes)
								: g_strdup("?");

	if (member->is_elsewhere)
		return g_strdup_printf("%6s %7s", "?", size);
	if (!member->bit_size)
		return g_strdup_printf("%6" PRIu64 " %7s", bit_offset / 8, size);

	g_autofree char *bits =
		g_strdup_printf("%u bit%s", member->bit_size, member->bit_size == 1 ? "" : "s");
	return g_strdup_printf("%4" PRIu64 ":%u %7s", bit_offset / 8, (unsigned)(bit_offset % 8),
			       bits);
}

static void add_member(GString *text, unsigned depth, const struct member *member, uint64_t start)
{
	uint64_t bit_offset = start + member->bit_offset;
	g_autofree char *declared = type_text(&member->type, member->name ?: "");
	g_autofree char *code = member->bit_size
					? g_strdup_printf("%s:%u;", declared, member->bit_size)
					: g_strconcat(declared, ";", NULL);
	g_autofree char *comment = layout_comment(member, bit_offset);

	add_declaration(text, depth, code, member->type, bit_offset, comment);
}

static void add_body(GString *text, unsigned depth, const struct type *type, uint64_t start);

/* A Rust enum with data, as the tag and the union that C would have for it. */
static void add_variants(GString *text, unsigned depth, const struct variant_part *part,
			 uint64_t start)
{
	struct member tag = part->tag;

	tag.name = "tag";
	if (tag.type.size)
		add_member(text, depth, &tag, start);
	for (unsigned i = 0; i < part->variants->len; i++) {
		const struct type_variant *variant = variant_at(part, i);
		struct type data = type_resolve(variant->member.type);
		g_autofree char *end = g_strdup_printf("} %s;", variant->member.name ?: "");
		g_autofree char *when =
			variant->is_default
				? g_strdup("if no other")
				: g_strdup_printf("if tag is %" PRIu64, variant->discriminant);

		add_line(text, depth, "struct {", when);
		add_body(text, depth + 1, &data, start + variant->member.bit_offset);
		add_line(text, depth, end, NULL);
	}
}

static void add_enumerators(GString *text, unsigned depth, const struct type *type)
{
	g_autoptr(GArray) enumerators = type_enumerators(type);

	for (unsigned i = 0; i < enumerators->len; i++) {
		const struct enumerator *each = &g_array_index(enumerators, struct enumerator, i);
		g_autofree char *code =
			g_strdup_printf(type->is_signed ? "%s = %" PRId64 "," : "%s = %" PRIu64 ",",
					each->name, each->value);

		add_line(text, depth, code, NULL);
	}
}

static void add_body(GString *text, unsigned depth, const struct type *type, uint64_t start)
{
	if (depth == TYPE_MAX_DEPTH || text->len > LARGEST_TEXT) {
		add_line(text, depth, "/* the rest is left out */", NULL);
		return;
	}
	if (type->kind == TYPE_ENUM) {
		add_enumerators(text, depth, type);
		return;
	}

	owned(variant_part) variants = variant_part_of(type);
	g_autoptr(GArray) members = type_members(type);

	if (variants)
		add_variants(text, depth, variants, start);
	for (unsigned i = 0; i < members->len; i++)
		if (g_array_index(members, struct member, i).type.kind != TYPE_VOID)
			add_member(text, depth, &g_array_index(members, struct member, i), start);
}

/* `code` declares something of the type, and has UNNAMED where its members belong. */
static void add_declaration(GString *text, unsigned depth, const char *code, struct type type,
			    uint64_t bit_offset, const char *comment)
{
	const char *gap = strstr(code, UNNAMED);

	for (unsigned links = 0; links < TYPE_MAX_DEPTH; links++, type = type_next(&type)) {
		if (type.kind != TYPE_QUALIFIER &&
		    (type.name || (type.kind != TYPE_POINTER && type.kind != TYPE_ARRAY)))
			break;
		if (type.kind == TYPE_POINTER)
			bit_offset = 0;
	}
	if (!gap || type.name || !is_composite(&type)) {
		add_line(text, depth, code, comment);
		return;
	}

	g_autofree char *start = g_strdup_printf("%.*s{", (int)(gap - code), code);
	g_autofree char *end = g_strconcat("}", gap + strlen(UNNAMED), NULL);

	add_line(text, depth, start, depth || type.kind == TYPE_ENUM ? NULL : "offset    size");
	add_body(text, depth + 1, &type, bit_offset);
	add_line(text, depth, end, comment);
}

static char *size_comment(struct type type)
{
	uint64_t size;

	return find_size(type, &size) ? g_strdup_printf("size %9" PRIu64, size) : NULL;
}

static void add_composite(GString *text, struct type type)
{
	type = type_complete(type);

	g_autofree char *start = g_strdup_printf("%s %s%s", type.keyword ?: "struct",
						 type.name ?: "", type.is_declaration ? ";" : " {");
	g_autofree char *size = size_comment(type);

	if (type.is_declaration) {
		add_line(text, 0, start, "not defined here");
		return;
	}
	add_line(text, 0, start, type.kind == TYPE_ENUM ? NULL : "offset    size");
	add_body(text, 1, &type, 0);
	add_line(text, 0, "};", size);
}

/* Go has a typedef of the same name for each struct. */
static void add_typedef(GString *text, const struct type *type, const struct type *meant)
{
	g_autofree char *declared = type_text(meant, type->name ?: "");
	g_autofree char *code = g_strdup_printf("typedef %s;", declared);
	g_autofree char *size = size_comment(*meant);

	if (meant->keyword || g_strcmp0(type->name, meant->name) != 0)
		add_declaration(text, 0, code, *meant, 0, size);
}

char *definition_text(struct type type)
{
	GString *text = g_string_new(NULL);

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		if (type.kind != TYPE_TYPEDEF && type.kind != TYPE_POINTER &&
		    type.kind != TYPE_ARRAY && type.kind != TYPE_QUALIFIER)
			break;

		struct type next = type_next(&type);
		if (type.kind == TYPE_TYPEDEF)
			add_typedef(text, &type, &next);
		type = next;
	}
	if (is_composite(&type) && type.name) {
		add_composite(text, type);
	} else if (!text->len) {
		g_autofree char *name = type_text(&type, "");
		g_autofree char *size = size_comment(type);

		add_line(text, 0, name, size);
	}
	return g_string_free(text, FALSE);
}
