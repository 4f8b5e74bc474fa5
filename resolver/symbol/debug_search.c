#include "resolver/symbol/debug_search.h"

#include "resolver/common/file.h"
#include "resolver/symbol/dwarf/cache.h"
#include "resolver/symbol/elf/sections.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static char *fetch_from_debuginfod(const struct debug_search *search, const char *build_id)
{
	return build_id && !search->is_local && debuginfod_is_configured()
		       ? cache_writer->download(build_id, search->options->progress)
		       : NULL;
}

static char *build_id_path(const char *folder, const char *build_id)
{
	return g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
}

static int open_with_build_id(const char *path, const char *wanted)
{
	owned_fd file = path ? file_open(path) : -1;
	owned(Elf) elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);
	g_autofree char *build_id = elf ? elf_build_id(elf) : NULL;

	return g_strcmp0(build_id, wanted) == 0 ? g_steal_fd(&file) : -1;
}

static GStrv given_folders(const struct debug_search *search)
{
	return g_strsplit(search->options->debugdir ?: "", "\n", -1);
}

static void add_if_matching(GPtrArray *paths, const char *path, const char *wanted)
{
	owned_fd file = file_open(path);
	owned(Elf) elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);
	g_autofree char *build_id = elf ? elf_build_id(elf) : NULL;

	if (g_strcmp0(build_id, wanted) == 0)
		g_ptr_array_insert(paths, elf_has_dwarf(elf) ? 0 : -1, g_strdup(path));
}

/*
 * The files of any name that lie directly in a folder of debugdir and have this build id. Those
 * with DWARF come first, since the stripped program may be among them.
 */
static GPtrArray *loose_files(const struct debug_search *search, const char *build_id)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) folders = given_folders(search);

	for (char **folder = folders; build_id && *folder; folder++) {
		g_autoptr(GDir) listing = g_dir_open(*folder, 0, NULL);

		for (const char *name; listing && (name = g_dir_read_name(listing));) {
			g_autofree char *path = g_build_filename(*folder, name, NULL);

			g_atomic_int_inc(&search->options->progress->steps);
			add_if_matching(paths, path, build_id);
		}
	}
	return paths;
}

/* dwz moves what several debug files share into one more, without which they are useless. */
static bool find_shared_file(struct debug_search *search, struct debug *debug, GError **error)
{
	Elf_Data *link = elf_rawdata(elf_section_named(debug->elf, ".gnu_debugaltlink"), NULL);

	if (!link)
		return true;

	const char *name = link->d_buf;
	size_t name_size = name ? strnlen(name, link->d_size) + 1 : 0;
	if (!name || name_size + 2 > link->d_size)
		return refuse(error, ENODATA, "its link to a dwz file is damaged");

	g_autofree char *build_id = hex_encode(name + name_size, MIN(link->d_size - name_size, 64));
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *tail =
		g_str_has_prefix(name, DEBUG_FOLDER) ? name + strlen(DEBUG_FOLDER) : name;

	g_ptr_array_add(paths,
			g_strconcat(*name == '/' ? search->root : debug->folder, "/", name, NULL));
	for (char **folder = search->folders; *folder; folder++) {
		g_ptr_array_add(paths, build_id_path(*folder, build_id));
		g_ptr_array_add(paths, g_strconcat(*folder, "/", tail, NULL));
	}
	g_ptr_array_extend_and_steal(paths, loose_files(search, build_id));
	for (size_t i = 0; i < paths->len && debug->shared_file < 0; i++)
		debug->shared_file = open_with_build_id(paths->pdata[i], build_id);
	if (debug->shared_file < 0) {
		g_autofree char *fetched = fetch_from_debuginfod(search, build_id);

		debug->shared_file = open_with_build_id(fetched, build_id);
	}
	return debug->shared_file >= 0 ||
	       refuse(error, ENODATA, "its dwz file %s was not found", name);
}

static uint32_t file_crc(int file)
{
	uint8_t bytes[16384];
	uint32_t crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(file, bytes, sizeof(bytes), at)) > 0; at += got)
		crc = lzma_crc32(bytes, got, crc);
	return crc;
}

static bool matches(const struct debug_search *search, const struct debug *debug, GError **error)
{
	const char *wanted = search->build_id;
	g_autofree char *build_id = elf_build_id(debug->elf);

	if (elf_kind(debug->elf) != ELF_K_ELF)
		return refuse(error, ENODATA, "it is not an ELF file");
	if (wanted && g_strcmp0(build_id, wanted) != 0)
		return refuse(error, ENODATA, "its build id is %s, not %s", build_id ?: "missing",
			      wanted);
	if (!wanted && !search->crc)
		return refuse(error, ENODATA, "%s has no build id to match it by", search->name);
	if (!wanted && file_crc(debug->file) != *search->crc)
		return refuse(error, ENODATA, "its checksum is not the one in the debug link");
	return true;
}

/* Takes the descriptor. */
static void consider(struct debug_search *search, const char *path, int file, bool is_image)
{
	g_autofree char *identity = file_identity(file);
	g_autoptr(GError) error = NULL;

	if (g_hash_table_contains(search->refused, identity)) {
		close(file);
		return;
	}

	/* Only the kernel's files are trusted enough to be decompressed whole. */
	Elf *elf = search->in_kernel ? dwelf_elf_begin(file) : elf_begin(file, ELF_C_READ, NULL);
	owned(debug) debug = debug_new(path, file, elf);

	debug->is_program = is_image;
	if ((is_image ? debug->has_dwarf : matches(search, debug, &error)) &&
	    (debug->has_dwarf || elf_section_named(elf, ".symtab")) &&
	    search->adopt(search->image, debug, &error) &&
	    find_shared_file(search, debug, &error)) {
		search->found = g_steal_pointer(&debug);
		return;
	}
	g_hash_table_insert(search->refused, g_steal_pointer(&identity),
			    error ? g_strdup_printf("ignored %s: %s", path, error->message)
				  : g_strdup(""));
}

void search_try(struct debug_search *search, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	int file = search->found ? -1 : file_open(path);
	if (file >= 0)
		consider(search, path, file, false);
}

void search_within(struct debug_search *search, int file)
{
	consider(search, search->name, fcntl(file, F_DUPFD_CLOEXEC, 0), true);
}

void search_by_build_id(struct debug_search *search)
{
	for (char **folder = search->folders; search->build_id && *folder; folder++) {
		g_autofree char *path = build_id_path(*folder, search->build_id);

		search_try(search, "%s", path);
	}
}

void search_begin(struct debug_search *search)
{
	GPtrArray *folders = g_ptr_array_new();
	g_auto(GStrv) given = given_folders(search);

	for (char **folder = given; *folder; folder++)
		g_ptr_array_add(folders, g_strdup(*folder));
	if (*search->root)
		g_ptr_array_add(folders, g_strconcat(search->root, DEBUG_FOLDER, NULL));
	g_ptr_array_add(folders, g_strdup(DEBUG_FOLDER));
	g_ptr_array_add(folders, NULL);
	search->folders = (char **)g_ptr_array_free(folders, FALSE);
	file_survive_truncation();
}

struct debug *search_end(struct debug_search *search, bool may_download)
{
	g_autoptr(GPtrArray) loose = search->found ? NULL : loose_files(search, search->build_id);

	for (size_t i = 0; loose && i < loose->len; i++)
		search_try(search, "%s", (char *)loose->pdata[i]);
	if (!search->found && may_download) {
		g_autofree char *fetched = fetch_from_debuginfod(search, search->build_id);

		if (fetched)
			search_try(search, "%s", fetched);
	}
	g_clear_pointer(&search->folders, g_strfreev);
	return search->found;
}
