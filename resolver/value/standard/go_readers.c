/*
 * Go's DWARF says which structs are strings and slices.
 *
 * An interface points to its dynamic type's descriptor, which has the offset of the name that %T
 * prints. That counts from the start of the types of the module that holds the descriptor. So a
 * type that `reflect` made at run time, or that lies in another module, has no name here.
 */
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/standard/layout.h"
#include "resolver/value/standard/member_path.h"

#include <dwarf.h>
#include <string.h>

#define DW_AT_GO_KIND 0x2900
#define GO_KIND_SLICE 23
#define GO_KIND_STRING 24

/* The runtime's tflagExtraStar: T shares the name of *T, and skips its first byte. */
#define EXTRA_STAR_BIT 1

/* From this version on, a name is a byte of flags, its length as a varint, and its text. */
#define FIRST_WITH_VARINT 17

static bool is_of_kind(const struct layout_match *match, unsigned kind)
{
	Dwarf_Die die = match->whole->type.die;

	return die_read_or(&die, DW_AT_GO_KIND, 0) == kind;
}

bool read_go_string(const struct layout_match *match, struct standard *standard)
{
	return is_of_kind(match, GO_KIND_STRING) && read_counted(match, standard);
}

bool read_go_slice(const struct layout_match *match, struct standard *standard)
{
	return is_of_kind(match, GO_KIND_SLICE) && read_counted(match, standard);
}

/* Go 1.21 and 1.22 moved the runtime's structures to internal/abi, and renamed their members. */
static bool find_behind(const struct value *pointer, const char *name, const char *old_name,
			struct value *member)
{
	if (pointer->type.kind != TYPE_POINTER)
		return false;
	*member = value_element(pointer, 0);
	return member_at_path(member, name, false) || member_at_path(member, old_name, false);
}

static bool has_varint_names(const struct type *type)
{
	Dwarf_Die die = type->die;
	const char *producer = die_unit_string(&die, DW_AT_producer);
	const char *version = producer ? strstr(producer, "go1.") : NULL;

	return version && g_ascii_strtoull(version + strlen("go1."), NULL, 10) >= FIRST_WITH_VARINT;
}

static bool find_bound(const struct pc_context *context, const char *symbol, uint64_t *address)
{
	enum storage storage;

	return context->lookups && context->lookups->symbol &&
	       context->lookups->symbol(context, symbol, address, &storage);
}

/* Two bytes of the varint hold more than a string can show. */
static void read_name(const struct term *name, const struct term *skipped,
		      struct standard *standard)
{
	const struct term *first = term_load(term_add(name, 1), 1, false);
	const struct term *is_long = term_with(OPERATION_SHIFT_RIGHT, first, 7);
	const struct term *second = term_load(term_add(name, 2), 1, false);
	const struct term *rest = term_with(OPERATION_SHIFT_LEFT, term_add(second, -1), 7);
	const struct term *length =
		term_operate(OPERATION_ADD, first, term_operate(OPERATION_MULTIPLY, rest, is_long));

	standard->length = term_operate(OPERATION_SUBTRACT, length, skipped);
	member_set(&standard->inner, term_operate(OPERATION_ADD, term_add(name, 2),
						  term_operate(OPERATION_ADD, is_long, skipped)));
}

bool read_go_interface(const struct layout_match *match, struct standard *standard)
{
	const struct value *word = &match->members[0];
	const struct pc_context *context = match->whole->type.context;
	struct value type;
	struct value flags;
	struct value offset;
	uint64_t start;
	uint64_t end;

	if (!find_behind(word, "Type", "_type", &type))
		type = *word;
	if (!find_behind(&type, "TFlag", "tflag", &flags) || !member_number(&flags) ||
	    !find_behind(&type, "Str", "str", &offset) || !member_number(&offset) ||
	    !has_varint_names(&match->whole->type) ||
	    !find_bound(context, "runtime.types", &start) ||
	    !find_bound(context, "runtime.etypes", &end))
		return false;

	const struct term *types = term_static(value_arena(word), start);
	const struct term *is_own =
		term_with(OPERATION_LESS,
			  term_operate(OPERATION_SUBTRACT, value_read(&type), types), end - start);
	standard->is_present =
		term_with(OPERATION_XOR, term_with(OPERATION_EQUAL, value_read(word), 0), 1);
	standard->inner = *match->whole;
	standard->inner.type = type_word(context->arch->word_size);
	read_name(term_operate(OPERATION_ADD, value_read(&offset), types),
		  term_extend(term_with(OPERATION_SHIFT_RIGHT, value_read(&flags), EXTRA_STAR_BIT),
			      1, false),
		  standard);
	standard->length = term_operate(OPERATION_PROVIDED, standard->length, is_own);
	return true;
}
