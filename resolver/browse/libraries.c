/*
 * An import does not say which library it is in. The loader takes the first that defines the name,
 * going through DT_NEEDED breadth first. This looks for the libraries as the loader does, but for
 * what only a process has: LD_LIBRARY_PATH, LD_PRELOAD and dlopen.
 */
#include "resolver/browse/libraries.h"

#include "resolver/common/file.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/program.h"

#include <string.h>

#define MOST_LIBRARIES 512
#define MOST_FOLDERS 64
#define LARGEST_CACHE (16 << 20)
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define DEFAULT_FOLDERS "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

struct loader_cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count, unused[6];
};

struct loader_cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t needed_features;
};

struct library_search {
	const char *root;
	GElf_Ehdr program;
	GHashTable *imports;
	GHashTable *needed; /* the names that have been looked for */
	GPtrArray *paths;   /* of the libraries, in the loader's order */
	char *program_rpath;
	char *cache; /* /etc/ld.so.cache */
	size_t cache_size;
};

static int open_in_root(const struct library_search *search, const char *path)
{
	g_autofree char *full = g_strconcat(search->root, path, NULL);

	return file_open(full);
}

/* Takes the library if it is for the program's machine. */
static bool try_path(struct library_search *search, const char *path)
{
	owned_fd file = *path == '/' ? open_in_root(search, path) : -1;
	owned(Elf) elf = elf_begin(file, ELF_C_READ, NULL);
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != search->program.e_machine ||
	    header.e_ident[EI_CLASS] != search->program.e_ident[EI_CLASS])
		return false;
	g_ptr_array_add(search->paths, g_strdup(path));
	return true;
}

static bool try_folders(struct library_search *search, const char *folders, const char *name)
{
	g_auto(GStrv) each = g_strsplit(folders ?: "", ":", MOST_FOLDERS);

	for (char **folder = each; *folder; folder++) {
		g_autofree char *path = g_strconcat(*folder, "/", name, NULL);

		if (**folder && try_path(search, path))
			return true;
	}
	return false;
}

/* Debian's loader also knows a folder such as /usr/lib/x86_64-linux-gnu. */
static bool try_multiarch(struct library_search *search, const char *parent, const char *name)
{
	g_autofree char *full = g_strconcat(search->root, parent, NULL);
	owned_fd found = file_find(full);
	g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", found);
	g_autoptr(GDir) folders = found < 0 ? NULL : g_dir_open(same, 0, NULL);

	for (const char *folder; folders && (folder = g_dir_read_name(folders));) {
		g_autofree char *path = g_build_filename(parent, folder, name, NULL);

		if (strstr(folder, "-linux-") && try_path(search, path))
			return true;
	}
	return false;
}

/* An older table may come first. Strings count from the newer one's header. */
static bool try_cache(struct library_search *search, const char *name)
{
	struct loader_cache_header header;
	struct loader_cache_entry entry;
	const char *start = search->cache ? memmem(search->cache, search->cache_size, CACHE_MAGIC,
						   sizeof(header.magic))
					  : NULL;
	size_t size = start ? search->cache_size - (start - search->cache) : 0;

	if (size < sizeof(header))
		return false;
	memcpy(&header, start, sizeof(header));
	for (size_t i = 0; i < MIN(header.count, (size - sizeof(header)) / sizeof(entry)); i++) {
		memcpy(&entry, start + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (!entry.needed_features && entry.name < size && entry.path < size &&
		    strcmp(start + entry.name, name) == 0 && try_path(search, start + entry.path))
			return true;
	}
	return false;
}

static GPtrArray *dynamic_strings(Elf *elf, int64_t tag)
{
	Elf_Scn *section = elf_section_named(elf, ".dynamic");
	Elf_Data *data = elf_getdata(section, NULL);
	GPtrArray *strings = g_ptr_array_new();
	GElf_Shdr header;
	GElf_Dyn entry;

	for (int i = 0; gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++) {
		char *text = entry.d_tag == tag ? elf_strptr(elf, header.sh_link, entry.d_un.d_val)
						: NULL;

		if (text)
			g_ptr_array_add(strings, text);
	}
	return strings;
}

/* The file's DT_RPATH or DT_RUNPATH as a new string, or NULL. */
static char *folders_of(Elf *elf, int64_t tag, const char *path)
{
	g_autoptr(GPtrArray) strings = dynamic_strings(elf, tag);
	g_autofree char *origin = g_path_get_dirname(path);

	if (!strings->len)
		return NULL;

	GString *folders = g_string_new(strings->pdata[0]);
	g_string_replace(folders, "${ORIGIN}", origin, MOST_FOLDERS);
	g_string_replace(folders, "$ORIGIN", origin, MOST_FOLDERS);
	return g_string_free(folders, FALSE);
}

static void add_needed(struct library_search *search, Elf *elf, const char *path)
{
	g_autoptr(GPtrArray) names = dynamic_strings(elf, DT_NEEDED);
	g_autofree char *runpath = folders_of(elf, DT_RUNPATH, path);
	g_autofree char *own = runpath ? g_strdup(runpath) : folders_of(elf, DT_RPATH, path);

	for (size_t i = 0; i < names->len && g_hash_table_size(search->needed) < MOST_LIBRARIES;
	     i++) {
		const char *name = names->pdata[i];

		if (!g_hash_table_add(search->needed, g_strdup(name)))
			continue;
		if (strchr(name, '/'))
			try_path(search, name);
		else if (!try_folders(search, own, name) &&
			 (runpath || !try_folders(search, search->program_rpath, name)) &&
			 !try_cache(search, name) && !try_multiarch(search, "/lib", name) &&
			 !try_multiarch(search, "/usr/lib", name))
			try_folders(search, DEFAULT_FOLDERS, name);
	}
}

/* Without a `path` it is the program, whose imports are wanted. */
static void read_symbols(struct library_search *search, Elf *elf, const char *path)
{
	Elf_Scn *section = elf_section_named(elf, ".dynsym");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 0; gelf_getshdr(section, &header) && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		void *definer;

		if (!name || (symbol.st_shndx == SHN_UNDEF) != !path)
			continue;
		if (!path || (g_hash_table_lookup_extended(search->imports, name, NULL, &definer) &&
			      !definer))
			g_hash_table_insert(search->imports, g_strdup(name), g_strdup(path));
	}
}

GHashTable *libraries_of_imports(const struct image *image)
{
	owned(Elf) program = elf_begin(image_program(image)->file, ELF_C_READ, NULL);
	g_autoptr(GHashTable) needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *rpath = folders_of(program, DT_RPATH, image->name);
	g_autofree char *cache_path = g_strconcat(image->root, "/etc/ld.so.cache", NULL);
	struct library_search search = {
		.root = image->root,
		.imports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.needed = needed,
		.paths = paths,
		.program_rpath = rpath,
	};
	g_autofree char *cache = file_read(cache_path, LARGEST_CACHE, &search.cache_size);

	search.cache = cache;
	gelf_getehdr(program, &search.program);
	read_symbols(&search, program, NULL);
	add_needed(&search, program, image->name);
	for (size_t i = 0; i < paths->len; i++) {
		owned_fd file = open_in_root(&search, paths->pdata[i]);
		owned(Elf) library = elf_begin(file, ELF_C_READ, NULL);

		read_symbols(&search, library, paths->pdata[i]);
		add_needed(&search, library, paths->pdata[i]);
	}
	return search.imports;
}
