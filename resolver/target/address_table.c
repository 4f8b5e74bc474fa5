#include "resolver/target/address_table.h"

#include "resolver/common/name.h"
#include "resolver/common/sort.h"
#include "resolver/symbol/program.h"

#include <string.h>
#include <unistd.h>

struct stretch {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* offset in the text */
};

/* Followed by the segments, the stretches by address, and the text. */
struct address_table {
	uint32_t is_program, segment_count, stretch_count, text_size;
	uint64_t lowest, highest; /* of the first image's functions */
};

static struct segments segments_of(const struct address_table *address_table)
{
	return (struct segments){(const GElf_Phdr *)(address_table + 1),
				 address_table->segment_count};
}

static const struct stretch *stretches_of(const struct address_table *address_table)
{
	return (const struct stretch *)(segments_of(address_table).headers +
					address_table->segment_count);
}

static const char *text_of(const struct address_table *address_table)
{
	return (const char *)(stretches_of(address_table) + address_table->stretch_count);
}

static void add_stretches(const struct symbols *symbols, GArray *stretches, GString *text)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(symbols, i);
		struct stretch stretch = {symbol->address, MAX(symbol->size, 1), text->len};

		if (i && symbol[-1].address == symbol->address)
			continue;
		if (symbol->is_unsized && symbols->has_gaps)
			stretch.size = 1;
		g_array_append_val(stretches, stretch);
		g_string_append_len(text, symbol->name, (gssize)strlen(symbol->name) + 1);
	}
}

/*
 * Without DWARF a module's last function is taken to end with the module. From Linux 6.4 its text
 * has pages of its own, and other code can lie right after them.
 */
static void end_with_page(struct stretch *last)
{
	uint32_t page = (uint32_t)getpagesize();

	if (last->size > page)
		last->size = page - last->address % page;
}

GBytes *address_table_make(const GPtrArray *images)
{
	const struct program *program = image_program(images->pdata[0]);
	struct segments segments = program ? program_segments(program) : (struct segments){0};
	g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
	g_autoptr(GString) text = g_string_new(NULL);
	GByteArray *block = g_byte_array_new();
	uint64_t lowest = UINT64_MAX, highest = 0;

	for (size_t i = 0; i < images->len; i++) {
		const struct image *image = images->pdata[i];
		size_t known = stretches->len;

		if (!image->hides_addresses)
			add_stretches(image->symbols, stretches, text);
		if (image->is_module && stretches->len > known)
			end_with_page(
				&g_array_index(stretches, struct stretch, stretches->len - 1));
		for (size_t j = 0; !i && j < stretches->len; j++) {
			lowest = MIN(lowest, g_array_index(stretches, struct stretch, j).address);
			highest = MAX(highest, g_array_index(stretches, struct stretch, j).address);
		}
	}
	sort_by_address(stretches);

	struct address_table address_table = {program != NULL, segments.count, stretches->len,
					      text->len,       lowest,	       highest};
	g_byte_array_append(block, (guint8 *)&address_table, sizeof(address_table));
	g_byte_array_append(block, (guint8 *)segments.headers, segments.count * sizeof(GElf_Phdr));
	g_byte_array_append(block, (guint8 *)stretches->data,
			    stretches->len * sizeof(struct stretch));
	g_byte_array_append(block, (guint8 *)text->str, text->len + 1);
	return g_byte_array_free_to_bytes(block);
}

static bool stretches_are_sound(const struct address_table *address_table)
{
	const struct stretch *stretches = stretches_of(address_table);

	for (size_t i = 0; i < address_table->stretch_count; i++)
		if (stretches[i].name >= address_table->text_size ||
		    !name_is_escaped(text_of(address_table) + stretches[i].name) ||
		    (i && stretches[i].address < stretches[i - 1].address))
			return false;
	return true;
}

bool address_table_is_sound(GBytes *block)
{
	size_t size;
	const struct address_table *address_table = g_bytes_get_data(block, &size);

	return size > sizeof(*address_table) && !((const char *)address_table)[size - 1] &&
	       size - 1 == sizeof(*address_table) +
				   address_table->segment_count * (uint64_t)sizeof(GElf_Phdr) +
				   address_table->stretch_count * (uint64_t)sizeof(struct stretch) +
				   address_table->text_size &&
	       stretches_are_sound(address_table);
}

const struct address_table *address_table_in(GBytes *block)
{
	static const struct address_table empty;

	return block ? g_bytes_get_data(block, NULL) : &empty;
}

const char *address_table_name(const struct address_table *address_table, uint64_t address,
			       uint64_t *offset)
{
	const struct stretch *stretches = stretches_of(address_table);
	size_t low = 0;

	if (address_table->is_program &&
	    !segments_address(segments_of(address_table), address, PF_X, &address))
		return NULL;
	for (size_t high = address_table->stretch_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (stretches[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const struct stretch *found = low ? &stretches[low - 1] : NULL;
	if (!found || address - found->address >= found->size)
		return NULL;
	*offset = address - found->address;
	return text_of(address_table) + found->name;
}

bool address_table_is_in_vmlinux(const struct address_table *address_table, uint64_t address)
{
	return address >= address_table->lowest && address <= address_table->highest;
}

bool address_table_link_address(const struct address_table *address_table, uint64_t file_offset,
				uint64_t *address)
{
	return segments_address(segments_of(address_table), file_offset, PF_X, address);
}

bool address_table_has_name(const struct address_table *address_table, const char *name)
{
	for (size_t i = 0; i < address_table->stretch_count; i++)
		if (strcmp(text_of(address_table) + stretches_of(address_table)[i].name, name) == 0)
			return true;
	return false;
}

bool address_table_file_offset(const struct address_table *address_table, uint64_t address,
			       uint64_t known_address, uint64_t known_offset, uint64_t *file_offset)
{
	struct segments segments = segments_of(address_table);
	uint64_t linked;

	return segments_address(segments, known_offset, 0, &linked) &&
	       segments_file_offset(segments, address - known_address + linked, 0, file_offset);
}
