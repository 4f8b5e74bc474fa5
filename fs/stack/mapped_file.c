#include "fs/stack/mapped_file.h"

#include "resolver/common/name.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define VDSO "[vdso]"
#define LARGEST_VDSO (1 << 20)

/* A timer can land on any instruction. */
#define MOST_FRAMES_KEPT 65536

static bool is_32_bit_vdso(const struct mapping *mapping)
{
	return strcmp(mapping->path, VDSO) == 0 && mapping->start <= UINT32_MAX;
}

struct mapped_file *mapped_file_get(GHashTable *files, const struct mapping *mapping)
{
	g_autofree char *key =
		g_strdup_printf("%" PRIx64 " %" PRIx64 " %s%s", mapping->device, mapping->inode,
				mapping->path, is_32_bit_vdso(mapping) ? "32" : "");
	struct mapped_file *file = g_hash_table_lookup(files, key);

	if (file)
		return mapped_file_ref(file);
	file = g_rc_box_new(struct mapped_file);
	*file = (struct mapped_file){
		.key = g_steal_pointer(&key),
		.path = g_strdup(mapping->path),
		.inode = mapping->inode,
		.is_vdso = strcmp(mapping->path, VDSO) == 0,
		.frames = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.files = files,
	};
	g_hash_table_insert(files, file->key, file);
	return file;
}

struct mapped_file *mapped_file_ref(struct mapped_file *file)
{
	return g_rc_box_acquire(file);
}

static void mapped_file_clear(struct mapped_file *file)
{
	g_hash_table_remove(file->files, file->key);
	g_hash_table_unref(file->frames);
	g_clear_pointer(&file->target, target_unref);
	g_free(file->key);
	g_free(file->path);
}

void mapped_file_unref(struct mapped_file *file)
{
	g_rc_box_release_full(file, (GDestroyNotify)mapped_file_clear);
}

/* Overlay and btrfs give stat another device than they give the kernel's list of mappings. */
static bool is_same_file(int descriptor, const struct mapped_file *file)
{
	struct stat about;

	return descriptor >= 0 && fstat(descriptor, &about) == 0 &&
	       (uint32_t)about.st_ino == (uint32_t)file->inode;
}

static int open_if_same(const char *root, const struct mapped_file *file)
{
	g_autofree char *path = g_strconcat(root, file->path, NULL);
	owned_fd link = open(path, O_PATH | O_CLOEXEC);

	return is_same_file(link, file) ? reopen_regular(link) : -1;
}

/* The process may have gone on to map something else there, or be gone. */
static int open_file(const struct mapped_file *file, pid_t pid, const struct mapping *place)
{
	g_autofree char *root = process_root(pid);
	owned_fd mapped = mapping_open(pid, place);
	int found = is_same_file(mapped, file) ? g_steal_fd(&mapped) : open_if_same(root, file);

	return found < 0 ? open_if_same("", file) : found;
}

/* All 64-bit programs have the daemon's. */
static int copy_vdso(pid_t pid, const struct mapping *place)
{
	bool is_own = place->start > UINT32_MAX;
	size_t size = MIN(place->end - place->start, LARGEST_VDSO);
	g_autofree uint8_t *image = g_malloc(size);
	owned_fd memory = process_open(is_own ? getpid() : pid, "mem", O_RDONLY);
	owned_fd copy = memfd_create("vdso", MFD_CLOEXEC);
	ssize_t length = pread(memory, image, size,
			       (off_t)(is_own ? getauxval(AT_SYSINFO_EHDR) : place->start));

	return length > 0 && write(copy, image, length) == length ? g_steal_fd(&copy) : -1;
}

void mapped_file_open(struct mapped_file *file, struct resolver *resolver, pid_t pid,
		      const struct mapping *place)
{
	if (file->was_tried || !(file->inode || file->is_vdso))
		return;
	file->was_tried = true;

	owned_fd found = file->is_vdso ? copy_vdso(pid, place) : open_file(file, pid, place);
	if (found >= 0)
		file->target = resolver_program(resolver, found, file->path, NULL, NULL);
}

const struct unwind_rule *mapped_file_rule(const struct mapped_file *file, uint64_t offset)
{
	static const struct unwind_rule unknown;

	return file && file->target ? target_unwind_rule(file->target, offset) : &unknown;
}

void append_frame(GString *text, const char *name)
{
	if (text->len)
		g_string_append_c(text, ';');
	for (const char *at; (at = strchr(name, ';')); name = at + 1)
		g_string_append(g_string_append_len(text, name, at - name), "%3B");
	g_string_append(text, name);
}

/* Without the brackets that the kernel has put around a name of its own. */
static char *short_name(const struct mapped_file *file)
{
	size_t length = strlen(file->path);
	g_autofree char *base = !length		     ? g_strdup("anon")
				: *file->path == '[' ? g_strndup(file->path + 1, MAX(length, 2) - 2)
						     : g_path_get_basename(file->path);

	return name_escape(base);
}

static char *name_frame(const struct mapped_file *file, uint64_t offset)
{
	GString *text = g_string_new(NULL);
	uint64_t number;
	g_autoptr(GPtrArray) functions =
		file->target ? target_symbolize_frames(file->target, offset) : NULL;

	if (functions) {
		for (unsigned i = functions->len; i-- > 0;)
			append_frame(text, functions->pdata[i]);
		return g_string_free(text, FALSE);
	}

	g_autofree char *name = short_name(file);
	g_autofree char *opening = g_strconcat("[", name, NULL);

	append_frame(text, opening);
	if (file->target && target_link_address(file->target, offset, &number))
		g_string_append_printf(text, "+0x%" PRIx64, number);
	return g_string_free(g_string_append_c(text, ']'), FALSE);
}

const char *mapped_file_frame(struct mapped_file *file, uint64_t offset)
{
	gpointer key = GSIZE_TO_POINTER(file->target ? offset : 0);
	char *name = g_hash_table_lookup(file->frames, key);

	if (name)
		return name;
	if (g_hash_table_size(file->frames) == MOST_FRAMES_KEPT)
		g_hash_table_remove_all(file->frames);
	name = name_frame(
		file, offset + (file->target && target_precedes_trampoline(file->target, offset)));
	g_hash_table_insert(file->frames, key, name);
	return name;
}

uint64_t mapped_file_locate(const struct mapped_file *file, uint64_t offset, GString *name)
{
	uint64_t number = offset;
	const char *function =
		file->target ? target_symbolize(file->target, offset, &number) : NULL;

	if (function) {
		g_string_append(name, function);
		return number;
	}

	g_autofree char *base = short_name(file);
	g_string_append_printf(name, "[%s]", base);
	return file->target && target_link_address(file->target, offset, &number) ? number : offset;
}
