#include "resolver/atlas.h"

#include "resolver/name.h"
#include "resolver/symbol/program.h"
#include "resolver/symbol/sort.h"

#include <string.h>

struct stretch {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* offset in the text */
};

/* Followed by the segments, the stretches by address, and the text. */
struct atlas {
	uint32_t is_program, segment_count, stretch_count, text_size;
};

static struct segments segments_of(const struct atlas *atlas)
{
	return (struct segments){(const GElf_Phdr *)(atlas + 1), atlas->segment_count};
}

static const struct stretch *stretches_of(const struct atlas *atlas)
{
	return (const struct stretch *)(segments_of(atlas).headers + atlas->segment_count);
}

static const char *text_of(const struct atlas *atlas)
{
	return (const char *)(stretches_of(atlas) + atlas->stretch_count);
}

static void add_stretches(const struct symbols *symbols, GArray *stretches, GString *text)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(symbols, i);
		struct stretch stretch = {symbol->address, MAX(symbol->size, 1), text->len};

		if (i && symbol[-1].address == symbol->address)
			continue;
		g_array_append_val(stretches, stretch);
		g_string_append_len(text, symbol->name, (gssize)strlen(symbol->name) + 1);
	}
}

GBytes *atlas_make(const GPtrArray *images)
{
	const struct program *program = image_program(images->pdata[0]);
	struct segments segments = program ? program_segments(program) : (struct segments){0};
	g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
	g_autoptr(GString) text = g_string_new(NULL);
	GByteArray *block = g_byte_array_new();

	for (size_t i = 0; i < images->len; i++) {
		const struct image *image = images->pdata[i];

		if (!image->hides_addresses)
			add_stretches(image->symbols, stretches, text);
	}
	sort_by_address(stretches);

	struct atlas atlas = {program != NULL, segments.count, stretches->len, text->len};
	g_byte_array_append(block, (guint8 *)&atlas, sizeof(atlas));
	g_byte_array_append(block, (guint8 *)segments.headers, segments.count * sizeof(GElf_Phdr));
	g_byte_array_append(block, (guint8 *)stretches->data,
			    stretches->len * sizeof(struct stretch));
	g_byte_array_append(block, (guint8 *)text->str, text->len + 1);
	return g_byte_array_free_to_bytes(block);
}

static bool stretches_are_sound(const struct atlas *atlas)
{
	const struct stretch *stretches = stretches_of(atlas);

	for (size_t i = 0; i < atlas->stretch_count; i++)
		if (stretches[i].name >= atlas->text_size ||
		    !name_is_escaped(text_of(atlas) + stretches[i].name) ||
		    (i && stretches[i].address < stretches[i - 1].address))
			return false;
	return true;
}

bool atlas_is_sound(GBytes *block)
{
	size_t size;
	const struct atlas *atlas = g_bytes_get_data(block, &size);

	return size > sizeof(*atlas) && !((const char *)atlas)[size - 1] &&
	       size - 1 == sizeof(*atlas) + atlas->segment_count * (uint64_t)sizeof(GElf_Phdr) +
				   atlas->stretch_count * (uint64_t)sizeof(struct stretch) +
				   atlas->text_size &&
	       stretches_are_sound(atlas);
}

const struct atlas *atlas_in(GBytes *block)
{
	static const struct atlas empty;

	return block ? g_bytes_get_data(block, NULL) : &empty;
}

const char *atlas_name(const struct atlas *atlas, uint64_t address, uint64_t *offset)
{
	const struct stretch *stretches = stretches_of(atlas);
	size_t low = 0;

	if (atlas->is_program && !segments_address(segments_of(atlas), address, PF_X, &address))
		return NULL;
	for (size_t high = atlas->stretch_count; low < high;) {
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
	return text_of(atlas) + found->name;
}

bool atlas_has_name(const struct atlas *atlas, const char *name)
{
	for (size_t i = 0; i < atlas->stretch_count; i++)
		if (strcmp(text_of(atlas) + stretches_of(atlas)[i].name, name) == 0)
			return true;
	return false;
}

bool atlas_file_offset(const struct atlas *atlas, uint64_t address, uint64_t known_address,
		       uint64_t known_offset, uint64_t *file_offset)
{
	struct segments segments = segments_of(atlas);
	uint64_t linked;

	return segments_address(segments, known_offset, 0, &linked) &&
	       segments_file_offset(segments, address - known_address + linked, 0, file_offset);
}
