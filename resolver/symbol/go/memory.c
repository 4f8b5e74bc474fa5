#include "resolver/symbol/go/memory.h"

#include "resolver/symbol/elf/relocations.h"

#include <sys/stat.h>

/* Each may be as large as the file. */
#define MOST_SEGMENTS 8

static struct go_segment *segment_at(const struct go_memory *memory, uint64_t address)
{
	for (size_t i = 0; i < memory->segments->len; i++) {
		struct go_segment *segment = &g_array_index(memory->segments, struct go_segment, i);

		if (address - segment->header.p_vaddr < segment->header.p_filesz)
			return segment;
	}
	return NULL;
}

/* A program is read, never mapped: the kernel would plant its probes in our mapping too. */
static bool load(const struct go_memory *memory, struct go_segment *segment)
{
	size_t size = segment->header.p_filesz;

	if (segment->contents)
		return true;

	g_autofree uint8_t *contents = g_try_malloc(size);
	if (contents &&
	    pread(memory->file, contents, size, (off_t)segment->header.p_offset) == (ssize_t)size)
		segment->contents = g_steal_pointer(&contents);
	return segment->contents;
}

/* Some linkers leave a pointer in a position-independent file to its relocation alone. */
static void relocate(struct go_memory *memory, Elf *elf)
{
	for (struct relocations each = {.elf = elf}; relocations_next(&each);) {
		struct go_segment *segment = segment_at(memory, each.entry.r_offset);
		uint64_t value = GUINT64_TO_LE(each.symbol.st_value + each.entry.r_addend);

		if (!each.has_addends || !segment || !(segment->header.p_flags & PF_W))
			continue;

		uint64_t offset = each.entry.r_offset - segment->header.p_vaddr;
		if (memory->word_size <= segment->header.p_filesz - offset && load(memory, segment))
			memcpy(segment->contents + offset, &value, memory->word_size);
	}
}

struct go_memory *go_memory_new(int file, Elf *elf)
{
	struct go_segment segment = {0};
	struct stat status;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    fstat(file, &status) != 0)
		return NULL;

	struct go_memory *memory = g_new(struct go_memory, 1);
	*memory =
		(struct go_memory){file, g_array_new(FALSE, FALSE, sizeof(segment)),
				   header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8, status.st_size};
	for (int i = 0; i < header.e_phnum && memory->segments->len < MOST_SEGMENTS &&
			gelf_getphdr(elf, i, &segment.header);
	     i++)
		if (segment.header.p_type == PT_LOAD &&
		    segment.header.p_offset <= memory->file_size &&
		    segment.header.p_filesz <= memory->file_size - segment.header.p_offset)
			g_array_append_val(memory->segments, segment);
	if (header.e_type == ET_DYN)
		relocate(memory, elf);
	return memory;
}

void go_memory_free(struct go_memory *memory)
{
	for (size_t i = 0; i < memory->segments->len; i++)
		g_free(g_array_index(memory->segments, struct go_segment, i).contents);
	g_array_unref(memory->segments);
	g_free(memory);
}

struct go_bytes go_memory_at(struct go_memory *memory, uint64_t address)
{
	struct go_segment *segment = segment_at(memory, address);

	if (!segment || !load(memory, segment))
		return (struct go_bytes){0};
	return go_bytes_after((struct go_bytes){segment->contents, segment->header.p_filesz},
			      address - segment->header.p_vaddr);
}

bool go_memory_is_code(const struct go_memory *memory, uint64_t start, uint64_t end)
{
	const struct go_segment *segment = segment_at(memory, start);

	return segment && (segment->header.p_flags & PF_X) && start <= end &&
	       end - segment->header.p_vaddr <= segment->header.p_filesz;
}
