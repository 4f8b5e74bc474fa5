/*
 * An optimised variable moves about, so DWARF gives it a list of address ranges, each with an
 * expression of its own. This picks the entry that holds at a site.
 *
 * The address is not always enough. A statement such as `x++` may need no instruction, and then `x`
 * has two values at one address. GCC numbers the states that share an address, calls them views,
 * and gives each entry of a list the views at which it starts and ends. libdw does not read those,
 * so they are read here.
 */
#include "resolver/value/location/location_list.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/elfutils.h"
#include "resolver/symbol/dwarf/line_table.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#define LONGEST_ALIGNMENT 128
#define LOCLISTS_HEADER_SIZE 12

struct location_views {
	const unsigned char *next, *end;
};

static Elf_Data *find_section(Elf *elf, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *found = gelf_getshdr(section, &header)
					    ? elf_strptr(elf, names, header.sh_name)
					    : NULL;
		const char *rest = found ? strstr(found, name) : NULL;

		if (rest && (!rest[strlen(name)] || strcmp(rest + strlen(name), ".dwo") == 0))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

/* libdw does not read views: they are a pair of numbers for each entry of the list. */
static bool find_views(Dwarf_Die *die, struct location_views *views)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Half version;
	uint8_t unit_type;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_GNU_locviews, &attribute), &offset) != 0 ||
	    dwarf_cu_info(die->cu, &version, &unit_type, NULL, NULL, NULL, NULL, NULL) != 0)
		return false;
	if (version >= 5 && unit_type == DW_UT_split_compile)
		offset += LOCLISTS_HEADER_SIZE; /* it counts from there in a .dwo */
	offset += package_locations_offset(die->cu);

	Elf_Data *data = find_section(dwarf_getelf(dwarf_cu_getdwarf(die->cu)),
				      version >= 5 ? "debug_loclists" : "debug_loc");
	if (!data || !data->d_buf || offset >= data->d_size)
		return false;
	views->next = (const unsigned char *)data->d_buf + offset;
	views->end = (const unsigned char *)data->d_buf + data->d_size;
	return true;
}

static uint64_t next_view(struct location_views *views)
{
	uint64_t view = 0;

	for (unsigned shift = 0; views->next < views->end && shift < 64; shift += 7) {
		view |= (uint64_t)(*views->next & 0x7f) << shift;
		if (!(*views->next++ & 0x80))
			break;
	}
	return view;
}

/*
 * Where GCC lost the mark of an inlined entry, the site may follow a statement such as `n--` that
 * needed no instruction. A computed value that takes over from another is then in doubt.
 */
static bool may_be_changed(const struct frame_state *frame, const Dwarf_Op *operations,
			   size_t count)
{
	return frame->context->pc_kind == PC_INLINED_ENTRY && frame->view == LAST_VIEW && count &&
	       operations[count - 1].atom == DW_OP_stack_value;
}

/* After padding that aligns a label, GCC gives the padding's address with the label's views. */
static Dwarf_Addr past_padding(const struct frame_state *frame, Dwarf_Addr address, uint64_t view)
{
	const struct pc_context *context = frame->context;

	return view && context->function && address < context->pc &&
			       context->pc - address < LONGEST_ALIGNMENT &&
			       address_of_view(context->function, address, view) == context->pc
		       ? context->pc
		       : address;
}

/* Returns 1 for a match, 0 for none and -1 for a list that libdw cannot read through. */
static int select_by_view(const struct frame_state *frame, Dwarf_Attribute *attribute,
			  struct location_views *views, Dwarf_Op **operations, size_t *count)
{
	Dwarf_Addr pc = frame->context->pc + frame->context->list_shift;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	Dwarf_Addr last_end = 0;
	ptrdiff_t offset = 0;

	while ((offset = dwarf_getlocations(attribute, offset, &base, &start, &end, operations,
					    count)) > 0) {
		uint64_t start_view = next_view(views);
		uint64_t end_view = next_view(views);

		start = past_padding(frame, start, start_view);
		end = past_padding(frame, end, end_view);
		if ((start < pc || (start == pc && start_view <= frame->view)) &&
		    (pc < end || (pc == end && frame->view < end_view)))
			return start != last_end || !may_be_changed(frame, *operations, *count);
		last_end = end;
	}
	return (int)offset;
}

enum location_kind location_list_select(const struct frame_state *frame, Dwarf_Die *die,
					Dwarf_Attribute *attribute, Dwarf_Op **operations,
					size_t *count)
{
	struct location_views views;
	int found;

	/* Go writes DWARF 4 with the older form, which libdw refuses; a short one has the same
	 * bytes. */
	if (attribute->form == DW_FORM_block1 && *attribute->valp < 0x80)
		attribute->form = DW_FORM_exprloc;
	if (dwarf_getlocation(attribute, operations, count) == 0)
		return *count ? LOCATION_SINGLE : LOCATION_NONE;
	if (find_views(die, &views))
		found = select_by_view(frame, attribute, &views, operations, count);
	else
		found = dwarf_getlocation_addr(attribute,
					       frame->context->pc + frame->context->list_shift,
					       operations, count, 1);
	return found > 0 && *count ? LOCATION_LISTED : LOCATION_UNLISTED;
}
