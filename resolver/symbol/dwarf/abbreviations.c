#include "resolver/symbol/dwarf/abbreviations.h"

#include <dwarf.h>

/* Producers count from 1. */
#define LARGEST_CODE (1 << 20)

void abbreviations_init(struct abbreviations *abbreviations)
{
	*abbreviations = (struct abbreviations){
		.by_code = g_array_new(FALSE, TRUE, sizeof(struct abbreviation)),
		.steps = g_array_new(FALSE, FALSE, sizeof(struct abbreviation_step)),
	};
}

void abbreviations_clear(struct abbreviations *abbreviations)
{
	g_array_unref(abbreviations->by_code);
	g_array_unref(abbreviations->steps);
}

int form_size(const struct dialect *dialect, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return dialect->address_size;
	case DW_FORM_ref_addr:
		return dialect->version == 2 ? dialect->address_size : dialect->offset_size;
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return dialect->offset_size;
	default:
		return SIZE_VARIES;
	}
}

static enum noted noted_as(uint64_t tag, uint64_t attribute)
{
	if (attribute == DW_AT_sibling)
		return NOTED_SIBLING;
	if (attribute == DW_AT_language)
		return NOTED_LANGUAGE;
	if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
		return NOTED_NOTHING;
	switch (attribute) {
	case DW_AT_entry_pc:
		return NOTED_ENTRY_PC;
	case DW_AT_low_pc:
		return NOTED_LOW_PC;
	case DW_AT_high_pc:
		return NOTED_HIGH_PC;
	case DW_AT_ranges:
		return NOTED_RANGES;
	case DW_AT_trampoline:
		return NOTED_TRAMPOLINE;
	case DW_AT_declaration:
		return NOTED_DECLARATION;
	case DW_AT_inline:
		return NOTED_INLINE;
	case DW_AT_abstract_origin:
		return NOTED_ORIGIN;
	case DW_AT_specification:
		return NOTED_SPECIFICATION;
	case DW_AT_name:
		return NOTED_NAME;
	case DW_AT_linkage_name:
		return NOTED_LINKAGE_NAME;
	case DW_AT_MIPS_linkage_name:
		return NOTED_MIPS_LINKAGE_NAME;
	default:
		return NOTED_NOTHING;
	}
}

static enum content content_of(uint64_t tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_module:
		return CONTENT_CODE;
	case DW_TAG_namespace:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return CONTENT_SCOPE;
	default:
		return CONTENT_NOTHING;
	}
}

static void find_short_ways(const struct abbreviations *all, struct abbreviation *made)
{
	if (!made->step_count) {
		made->whole_size = made->has_children || made->tail > UINT8_MAX ? 0 : made->tail;
		return;
	}

	const struct abbreviation_step *first =
		&g_array_index(all->steps, struct abbreviation_step, made->first_step);
	if (made->has_children && first->noted == NOTED_SIBLING && first->form == DW_FORM_ref4 &&
	    first->gap + first->size <= UINT8_MAX)
		made->sibling_end = first->gap + first->size;
}

static struct abbreviation compile(struct abbreviations *all, const uint8_t **at)
{
	const uint8_t *end = all->dialect.table_limit;
	uint64_t tag = read_leb128(at, end);
	struct abbreviation made = {.first_step = all->steps->len, .tag = MIN(tag, UINT16_MAX)};

	made.content = content_of(tag);
	made.has_children = read_leb128(at, end);
	for (;;) {
		uint64_t attribute = read_leb128(at, end);
		uint64_t form = read_leb128(at, end);

		if (!attribute && !form)
			break;
		if (form == DW_FORM_implicit_const)
			read_leb128(at, end);

		int size = form < COMMON_FORMS ? all->form_sizes[form]
					       : form_size(&all->dialect, form);
		struct abbreviation_step step = {made.tail, MIN(form, UINT16_MAX), (int8_t)size,
						 noted_as(tag, attribute)};
		if (step.size != SIZE_VARIES && step.noted == NOTED_NOTHING) {
			made.tail += step.size;
			continue;
		}
		g_array_append_val(all->steps, step);
		made.step_count++;
		made.noted |= 1 << step.noted;
		made.tail = 0;
	}
	find_short_ways(all, &made);
	return made;
}

static bool is_same(const struct dialect *a, const struct dialect *b)
{
	return a->table == b->table && a->address_size == b->address_size &&
	       a->offset_size == b->offset_size && a->version == b->version;
}

void abbreviations_read(struct abbreviations *abbreviations, const struct dialect *dialect)
{
	GArray *by_code = abbreviations->by_code;
	const uint8_t *at = dialect->table;

	if (is_same(&abbreviations->dialect, dialect))
		return;
	abbreviations->dialect = *dialect;
	for (unsigned form = 0; form < COMMON_FORMS; form++)
		abbreviations->form_sizes[form] = (int8_t)form_size(dialect, form);
	g_array_set_size(by_code, 0);
	g_array_set_size(abbreviations->steps, 0);
	for (uint64_t code;
	     (code = read_leb128(&at, dialect->table_limit)) && code < LARGEST_CODE;) {
		if (code >= by_code->len)
			g_array_set_size(by_code, 2 * code);
		g_array_index(by_code, struct abbreviation, code) = compile(abbreviations, &at);
	}
}
