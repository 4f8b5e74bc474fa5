#include "resolver/target/semaphore.h"

#include "arch/common/code.h"
#include "resolver/common/file.h"
#include "resolver/symbol/elf/sections.h"

struct page_layout {
	const struct program *program;
	struct segments segments;
	uint64_t page;
	GElf_Phdr relro;
	GElf_Shdr padding; /* with which a linker fills the last page of RELRO */
	bool has_interpreter;

	/* How far the search for spare places has come: from the last segment to the first. */
	size_t segments_left;
	uint64_t searched;
};

static struct page_layout read_layout(const struct program *program)
{
	owned(Elf) elf = elf_begin(program->file, ELF_C_READ, NULL);
	struct page_layout layout = {program, program_segments(program),
				     .page = sysconf(_SC_PAGESIZE)};
	GElf_Phdr header;
	GElf_Shdr section;
	size_t names = 0;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		layout.has_interpreter |= header.p_type == PT_INTERP;
		if (header.p_type == PT_GNU_RELRO)
			layout.relro = header;
	}
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each)) && gelf_getshdr(each, &section);)
		if (g_strcmp0(elf_strptr(elf, names, section.sh_name), ".relro_padding") == 0)
			layout.padding = section;
	layout.segments_left = layout.segments.count;
	return layout;
}

/* Whether `place` is on one of the pages that hold `size` bytes from `start`. */
static bool on_pages_of(const struct page_layout *layout, uint64_t start, uint64_t size,
			uint64_t place)
{
	return size && place / layout->page >= start / layout->page &&
	       place / layout->page <= (start + size - 1) / layout->page;
}

static bool maps(const struct page_layout *layout, const GElf_Phdr *segment, uint64_t offset)
{
	return on_pages_of(layout, segment->p_offset, segment->p_filesz, offset);
}

/* A library is first mapped in one piece, of which the parts between its segments stay. */
static bool is_mapped_in_gap(const struct page_layout *layout, uint64_t offset)
{
	const GElf_Phdr *segments = layout->segments.headers;
	uint64_t address = offset - segments->p_offset + segments->p_vaddr;

	for (size_t i = 0; i < layout->segments.count; i++)
		if (on_pages_of(layout, segments[i].p_vaddr, segments[i].p_memsz, address))
			return false;
	return !layout->has_interpreter && address < segments[layout->segments.count - 1].p_vaddr;
}

static bool is_miscounted(const struct page_layout *layout, const struct marker *marker)
{
	uint64_t site, semaphore;

	if (!marker->semaphore ||
	    !segments_file_offset(layout->segments, marker->address, PF_X, &site) ||
	    !segments_file_offset(layout->segments, marker->semaphore, PF_W, &semaphore))
		return false;

	unsigned breakpoints = is_mapped_in_gap(layout, site);
	for (size_t i = 0; i < layout->segments.count; i++) {
		const GElf_Phdr *segment = &layout->segments.headers[i];

		if (!(segment->p_flags & PF_W))
			breakpoints += maps(layout, segment, site);
		else if (maps(layout, segment, semaphore) &&
			 segment->p_vaddr + segment->p_filesz <= marker->semaphore)
			return true;
	}
	return breakpoints > 1;
}

/* Whether the loader leaves the segment's byte at that address read-only. */
static bool is_read_only(const struct page_layout *layout, const GElf_Phdr *segment,
			 uint64_t address)
{
	return !(segment->p_flags & PF_W) ||
	       address - layout->relro.p_vaddr < layout->relro.p_memsz;
}

/* The kernel sets a breakpoint in every read-only mapping of its place, so none may have a use. */
static bool is_unused(const struct page_layout *layout, uint64_t offset)
{
	for (size_t i = 0; i < layout->segments.count; i++) {
		const GElf_Phdr *segment = &layout->segments.headers[i];
		uint64_t within = offset - segment->p_offset;
		uint64_t address = segment->p_vaddr + within;

		if (within < segment->p_memsz && is_read_only(layout, segment, address) &&
		    address - layout->padding.sh_addr >= layout->padding.sh_size)
			return false;
	}
	return true;
}

/* The kernel wants an instruction there, and on every architecture takes zeros for one. */
static bool holds_zeros(const struct page_layout *layout, uint64_t offset, unsigned size)
{
	uint64_t bytes = 0;

	return pread(layout->program->file, &bytes, size, (off_t)offset) == size && !bytes;
}

/* The padding of the ELF header's identification, for where copied constants fill the last page. */
static uint64_t next_in_header(struct page_layout *layout, unsigned size)
{
	const GElf_Phdr *first = layout->segments.headers;
	uint64_t offset = EI_NIDENT - (layout->searched += size);

	return !first->p_offset && !(first->p_flags & PF_W) &&
			       layout->searched <= EI_NIDENT - EI_PAD &&
			       holds_zeros(layout, offset, size)
		       ? offset
		       : 0;
}

/* 0 if there are no more. */
static uint64_t next_spare(struct page_layout *layout)
{
	unsigned size = layout->program->image.arch->code->alignment;

	for (; layout->segments_left; layout->segments_left--, layout->searched = 0) {
		const GElf_Phdr *segment = &layout->segments.headers[layout->segments_left - 1];
		uint64_t start = (segment->p_offset + segment->p_filesz + size - 1) / size * size;

		if (!is_read_only(layout, segment, segment->p_vaddr + segment->p_filesz - 1))
			continue;
		while (layout->searched < layout->page &&
		       maps(layout, segment, start + layout->searched)) {
			uint64_t offset = start + layout->searched;

			layout->searched += size;
			if (is_unused(layout, offset) && is_unused(layout, offset + size - 1) &&
			    holds_zeros(layout, offset, size))
				return offset;
		}
	}
	return next_in_header(layout, size);
}

/*
 * From the address of a semaphore to its spare place. The kernel takes one semaphore for a place,
 * so all probes must agree: the places are dealt out for the whole file, and each only once.
 */
static GHashTable *deal_spares(struct page_layout *layout)
{
	const GArray *markers = layout->program->markers;
	GHashTable *spares = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GHashTable) dealt = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < markers->len; i++) {
		struct marker *marker = &g_array_index(markers, struct marker, i);
		uint64_t spare;

		if (g_hash_table_contains(spares, &marker->semaphore) ||
		    !is_miscounted(layout, marker))
			continue;
		do
			spare = next_spare(layout);
		while (spare && !g_hash_table_add(dealt, GSIZE_TO_POINTER(spare)));
		g_hash_table_insert(spares, &marker->semaphore, GSIZE_TO_POINTER(spare));
	}
	return spares;
}

/* The semaphores that one of the markers raises without help, which serves their others too. */
static GHashTable *find_counted(const struct page_layout *layout, const GPtrArray *markers)
{
	GHashTable *counted = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned i = 0; i < markers->len; i++) {
		struct marker *marker = markers->pdata[i];

		if (!is_miscounted(layout, marker))
			g_hash_table_add(counted, &marker->semaphore);
	}
	return counted;
}

bool semaphores_plan(struct plan *plan, const struct program *program, const GPtrArray *markers,
		     GError **error)
{
	struct page_layout layout = read_layout(program);
	g_autoptr(GHashTable) spares = deal_spares(&layout);
	g_autoptr(GHashTable) counted = find_counted(&layout, markers);
	bool has_gaps = false;

	for (unsigned i = 0; i < markers->len; i++) {
		const struct marker *marker = markers->pdata[i];
		struct site *site = plan->sites->pdata[i];

		if (!is_miscounted(&layout, marker)) {
			continue;
		} else if (g_hash_table_contains(counted, &marker->semaphore)) {
			site->semaphore_offset = 0;
			continue;
		}
		site->spare_offset =
			GPOINTER_TO_SIZE(g_hash_table_lookup(spares, &marker->semaphore));
		site->semaphore_address = marker->semaphore;
		if (!site->spare_offset)
			return refuse(error, EOPNOTSUPP,
				      "the kernel would miscount the semaphore of %s, as segments "
				      "of %s share a page, and they leave no room to count it "
				      "elsewhere; link with -z separate-loadable-segments",
				      marker->name, program->image.name);
		has_gaps = true;
	}
	if (has_gaps)
		g_ptr_array_add(plan->notes,
				g_strdup("a segment shares a page with another, so a process that "
					 "loads the file later gets its semaphores a moment late; "
					 "to avoid that, link with -z separate-loadable-segments"));
	return true;
}
