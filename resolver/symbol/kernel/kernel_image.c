#include "resolver/symbol/kernel/kernel_image.h"

#include "arch/common/code.h"
#include "arch/machines.h"
#include "resolver/common/file.h"
#include "resolver/symbol/debug_search.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/elf/symtab.h"
#include "resolver/symbol/kernel/patched.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define LARGEST_NOTES 65536
#define SHORTEST_TRAP 4

static struct kernel_image *kernel_of(struct image *image)
{
	return (struct kernel_image *)image;
}

size_t length_before(const char *raw, const char *cut_at)
{
	const char *end = cut_at ? strstr(raw, cut_at) : NULL;

	return end ? (size_t)(end - raw) : strlen(raw);
}

static void search_vmlinux(struct debug_search *search, const char *release)
{
	const char *given = search->image->options->vmlinux;

	if (given)
		search_try(search, "%s", given);
	for (char **folder = search->folders; *folder; folder++) {
		search_try(search, "%s/boot/vmlinux-%s", *folder, release);
		search_try(search, "%s/lib/modules/%s/vmlinux", *folder, release);
		search_try(search, "%s/vmlinux-%s", *folder, release);
		search_try(search, "%s/vmlinux", *folder);
	}
	search_by_build_id(search);
	search_try(search, "/boot/vmlinux-%s", release);
	search_try(search, "/lib/modules/%s/build/vmlinux", release);
}

static void search_module(struct debug_search *search, const char *release)
{
	static const char *const endings[] = {"", ".debug", ".xz", ".zst", ".gz"};
	const char *installed = kernel_of(search->image)->module_path;
	const char *end = installed ? g_strrstr(installed, ".ko") : NULL;
	int stem = end ? (int)(end - installed) : 0;

	for (char **folder = search->folders; *folder; folder++) {
		for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
			if (stem)
				search_try(search, "%s/lib/modules/%s/%.*s.ko%s", *folder, release,
					   stem, installed, endings[i]);
			search_try(search, "%s/%s.ko%s", *folder, search->image->name, endings[i]);
		}
	}
	search_by_build_id(search);
	if (installed)
		search_try(search, "/lib/modules/%s/%s", release, installed);
}

static void search(struct image *image, struct debug_search *search)
{
	struct utsname system;

	uname(&system);
	(image->is_module ? search_module : search_vmlinux)(search, system.release);
}

static void add_module_shifts(const struct image *image, struct debug *debug)
{
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(debug->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(debug->elf, section));) {
		const char *name = gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC)
					   ? elf_strptr(debug->elf, names, header.sh_name)
					   : NULL;
		if (!name || g_str_has_prefix(name, ".init"))
			continue;

		g_autofree char *path =
			g_strdup_printf("/sys/module/%s/sections/%s", image->name, name);
		g_autofree char *text = file_read(path, LARGEST_NOTES, NULL);
		uint64_t address = text ? strtoull(text, NULL, 16) : 0;
		struct shift shift = {header.sh_addr, header.sh_addr + header.sh_size,
				      address - header.sh_addr};

		if (address)
			g_array_append_val(debug->shifts, shift);
	}
}

static bool add_vmlinux_shift(const struct kernel_image *kernel, struct debug *debug,
			      GError **error)
{
	static const char *const names[] = {"_stext", "_etext"};
	uint64_t text[G_N_ELEMENTS(names)];

	elf_addresses(debug->elf, names, text, G_N_ELEMENTS(names));
	if (text[1] - text[0] != kernel->text_end - kernel->text_start)
		return refuse(error, ENODATA, "its symbols do not match kallsyms");

	/* What is below the text, as per-CPU offsets can be, does not move with it. */
	struct shift shift = {text[0], UINT64_MAX, kernel->text_start - text[0]};
	g_array_append_val(debug->shifts, shift);
	return true;
}

static bool adopt(struct image *image, struct debug *debug, GError **error)
{
	struct progress *progress = image->options->progress;

	/* With hidden addresses, a file that comes after the symbols cannot be laid over them. */
	if (!debug->has_dwarf || (image->hides_addresses && image->searched))
		return false;
	if (!image->hides_addresses) {
		debug->shifts = g_array_new(FALSE, FALSE, sizeof(struct shift));
		if (image->is_module)
			add_module_shifts(image, debug);
		else if (!add_vmlinux_shift(kernel_of(image), debug, error))
			return false;
	}
	if (!image->is_module)
		g_strlcpy(progress->kernel_debug, debug->path, sizeof(progress->kernel_debug));
	return true;
}

static char *debug_remedy(const struct image *image)
{
	struct utsname system;

	uname(&system);
	return g_strdup_printf("install linux-image-%s-dbg (Debian; -dbgsym on Ubuntu, "
			       "kernel-debuginfo on Fedora), or mount with -o %s",
			       system.release, image->is_module ? "debugdir=DIR" : "vmlinux=FILE");
}

static bool read_code(struct image *image, uint64_t address, size_t size, uint8_t *bytes)
{
	const uint8_t *found = NULL;

	if (image->debug && debug_to_link(image->debug, address, &address))
		found = debug_bytes(image->debug, address, size);
	if (found)
		memcpy(bytes, found, size);
	return found;
}

/* A symbol that the kernel can find by name, from which the holder is a known distance on. */
static const struct symbol *anchor_of(const struct kernel_image *kernel,
				      const struct symbol *holder)
{
	const struct image *image = &kernel->image;
	const struct symbol *anchor = symbols_at(image->symbols, holder->address);

	if (!holder->is_ambiguous)
		return holder;
	if (image->hides_addresses && (image->is_module || !kernel->has_debug_symbols))
		return NULL;
	while (anchor && anchor->is_ambiguous)
		anchor = anchor > symbols_get(image->symbols, 0) ? anchor - 1 : NULL;
	return anchor;
}

static bool is_patched(struct image *image, uint64_t address)
{
	struct kernel_image *kernel = kernel_of(image);
	uint8_t bytes[SHORTEST_TRAP];
	struct instruction instruction;
	uint64_t link_address;

	if (!image->debug || !debug_to_link(image->debug, address, &link_address))
		return false;
	if (!kernel->patched)
		kernel->patched = patched_addresses(image->debug);
	return g_hash_table_contains(kernel->patched, GSIZE_TO_POINTER(link_address)) ||
	       (read_code(image, address, sizeof(bytes), bytes) &&
		image->arch->code->decode((struct machine_code){bytes, sizeof(bytes), 0},
					  &instruction) &&
		instruction.transfer == TRANSFER_TRAP);
}

static enum obstacle obstacle(struct image *image, const struct symbol *holder, uint64_t address)
{
	if (holder->obstacle)
		return holder->obstacle;
	if (!anchor_of(kernel_of(image), holder))
		return OBSTACLE_AMBIGUOUS;
	if ((address != holder->address || holder->kind == SYMBOL_FRAGMENT) &&
	    is_patched(image, address))
		return OBSTACLE_PATCHED;
	return OBSTACLE_NONE;
}

static bool locate(struct image *image, const struct symbol *holder, uint64_t address,
		   bool is_entry, struct site *site)
{
	const struct symbol *anchor = anchor_of(kernel_of(image), holder);

	if (!anchor)
		return false;

	/* Such a kernel would move NAME+0 on to the entry, so count from the function before. */
	if (!is_entry && address == anchor->address && image->arch->code->unnamed_kernel_entry &&
	    !image->hides_addresses) {
		const struct symbol *before = symbols_at(image->symbols, address - 1);

		anchor = (before ? anchor_of(kernel_of(image), before) : NULL) ?: anchor;
	}

	uint64_t offset = address - anchor->address;
	if (is_entry && offset)
		offset += image->arch->code->unnamed_kernel_entry;
	site->module = image->is_module ? g_strdup(image->name) : NULL;
	site->symbol = g_strndup(anchor->raw, length_before(anchor->raw, kernel_of(image)->cut_at));
	site->symbol_offset = offset;
	site->symbol_address = image->hides_addresses ? 0 : anchor->address;
	return true;
}

static struct btf *load_btf(struct image *image)
{
	struct kernel_image *kernel = kernel_of(image);
	struct btf *base = kernel->vmlinux ? load_btf(kernel->vmlinux) : NULL;

	if (!kernel->btf_tried && (base || !kernel->vmlinux)) {
		g_autofree char *path = g_strconcat("/sys/kernel/btf/", image->name, NULL);

		libbpf_set_print(NULL);
		kernel->btf = btf__parse_raw_split(path, base);
	}
	kernel->btf_tried = true;
	return kernel->btf;
}

static const struct btf *btf(struct image *image)
{
	return load_btf(image);
}

static void clear(struct image *image)
{
	struct kernel_image *kernel = kernel_of(image);

	btf__free(kernel->btf);
	g_clear_pointer(&kernel->vmlinux, image_unref);
	g_clear_pointer(&kernel->patched, g_hash_table_unref);
	g_clear_pointer(&kernel->memory, g_array_unref);
	g_clear_pointer(&kernel->section_starts, g_array_unref);
	g_free(kernel->state);
	g_free(kernel->module_path);
}

static const struct image_ops kernel_ops = {
	.search = search,
	.adopt = adopt,
	.debug_remedy = debug_remedy,
	.read_code = read_code,
	.obstacle = obstacle,
	.locate = locate,
	.btf = btf,
	.clear = clear,
};

const struct image *kernel_variable_owner(const struct image *image, const char *name)
{
	const struct image *vmlinux = ((const struct kernel_image *)image)->vmlinux;

	if (!vmlinux || symbols_variable(image->symbols, name))
		return image;

	const struct data_symbol *variable = symbols_variable(vmlinux->symbols, name);
	return variable && !variable->is_local ? vmlinux : image;
}

/* sysfs has the running code's ELF notes, as bare bytes. */
static char *running_build_id(const char *path)
{
	size_t size = 0;
	g_autofree char *notes = file_read(path, LARGEST_NOTES, &size);
	Elf32_Nhdr header;

	for (size_t at = 0; at + sizeof(header) <= size;) {
		memcpy(&header, notes + at, sizeof(header));

		size_t owner = at + sizeof(header);
		size_t contents = owner + ((header.n_namesz + 3UL) & ~3UL);

		at = contents + ((header.n_descsz + 3UL) & ~3UL);
		if (at <= size && header.n_type == NT_GNU_BUILD_ID && header.n_descsz >= 2 &&
		    strcmp(notes + owner, ELF_NOTE_GNU) == 0)
			return hex_encode(notes + contents, header.n_descsz);
	}
	return NULL;
}

struct kernel_image *kernel_image_new(const struct resolver_options *options, const char *name,
				      struct image *vmlinux)
{
	struct image *image = image_new(sizeof(struct kernel_image), &kernel_ops, options, name);
	g_autofree char *notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);

	image->arch = arch_running();
	image->in_kernel = true;
	image->is_module = vmlinux;
	image->symbol_source = "kallsyms";
	image->build_id = running_build_id(vmlinux ? notes : "/sys/kernel/notes");
	kernel_of(image)->vmlinux = vmlinux ? image_ref(vmlinux) : NULL;
	return kernel_of(image);
}
