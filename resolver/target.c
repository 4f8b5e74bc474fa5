/* The targets that have code: loading and locking their images, and naming their addresses. */
#include "resolver/target.h"

#include "resolver/site/copies.h"
#include "resolver/symbol/kernel.h"
#include "resolver/symbol/program.h"

#include <string.h>

static GPtrArray *load_program(struct target *target, GError **error)
{
	struct image *image =
		program_load(target->context, target->file, target->name, target->root, error);

	if (!image)
		return NULL;

	GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)image_unref);
	g_ptr_array_add(images, image);
	close(g_steal_fd(&target->file));
	return images;
}

/* Loads them on first use. They last as long as the target. */
static GPtrArray *images_of(struct target *target, GError **error)
{
	GPtrArray *images = g_atomic_pointer_get(&target->images);

	if (images)
		return images;

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->loading);
	if (!target->images)
		g_atomic_pointer_set(&target->images,
				     target->kernel
					     ? kernel_images(target->kernel, target->name, error)
					     : load_program(target, error));
	return target->images;
}

static GPtrArray *probeable_images(struct target *target, GError **error)
{
	if (target->kernel && !kernel_has_kprobes(target->context)) {
		refuse(error, EOPNOTSUPP,
		       "this kernel has no kprobe events; boot one built with "
		       "CONFIG_KPROBE_EVENTS, or "
		       "use bin/ and tracepoint/");
		return NULL;
	}
	return images_of(target, error);
}

/* Images whose locks are held, in the order of their array. */
typedef GPtrArray HeldImages;

static HeldImages *hold(struct target *target, bool search_again, GError **error)
{
	GPtrArray *images = probeable_images(target, error);

	for (size_t i = 0; images && i < images->len; i++) {
		struct image *image = images->pdata[i];

		g_mutex_lock(&image->lock);
		if (search_again)
			image_search(image);
	}
	return images;
}

static void release(HeldImages *images)
{
	for (size_t i = images->len; i--;) {
		struct image *image = images->pdata[i];

		if (image->debug)
			debug_trim(image->debug);
		g_mutex_unlock(&image->lock);
	}
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldImages, release)

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *names_copy(GPtrArray *names)
{
	GPtrArray *copy = g_ptr_array_new_full(names->len, g_free);

	g_ptr_array_sort(names, compare_names);
	for (size_t i = 0; i < names->len; i++)
		if (!i || strcmp(names->pdata[i], names->pdata[i - 1]) != 0)
			g_ptr_array_add(copy, g_strdup(names->pdata[i]));
	return copy;
}

static GPtrArray *make_listing(GPtrArray *images)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (size_t i = 0; i < images->len; i++) {
		const struct program *program = image_program(images->pdata[i]);

		copies_list(images->pdata[i], names);
		for (size_t j = 0; program && j < program->markers->len; j++)
			g_ptr_array_add(
				names,
				(char *)g_array_index(program->markers, struct marker, j).name);
	}
	return names_copy(names);
}

static GPtrArray *list(struct target *target, GError **error)
{
	if (target->kernel && !kernel_has_kprobes(target->context))
		return g_ptr_array_new();

	g_autoptr(HeldImages) images = hold(target, true, error);
	unsigned debug_files = 0;

	if (!images)
		return NULL;
	for (size_t i = 0; i < images->len; i++)
		debug_files += image_dwarf(images->pdata[i]) != NULL;
	if (!target->listing || debug_files != target->listed_debug_files) {
		g_clear_pointer(&target->listing, g_ptr_array_unref);
		target->listing = make_listing(images);
		target->listed_debug_files = debug_files;
	}
	return g_ptr_array_ref(target->listing);
}

static bool names_marker(const struct target *target, const char *name)
{
	return !target->kernel && is_marker_name(name);
}

static bool lookup(struct target *target, const char *name, GError **error)
{
	/* Shells and file managers ask for such names all the time. */
	if (*name == '.')
		return refuse(error, ENOENT,
			      "no function's name starts with a dot; list the folder");

	GPtrArray *images = probeable_images(target, error);
	if (!images)
		return false;
	if (names_marker(target, name))
		return marker_lookup(images->pdata[0], name, error);
	for (size_t i = 0; i < images->len; i++)
		if (symbols_named(((struct image *)images->pdata[i])->symbols, name))
			return true;

	g_autoptr(HeldImages) held = hold(target, !target->kernel, error);
	return held && copies_exist(held, name, error);
}

static char *info(struct target *target, const char *name, GError **error)
{
	g_autoptr(HeldImages) images = hold(target, true, error);

	if (images && names_marker(target, name))
		return marker_info(images->pdata[0], name, error);
	return images ? function_info(images, name, error) : NULL;
}

static char *lines(struct target *target, const char *name, GError **error)
{
	if (names_marker(target, name))
		return lookup(target, name, error) ? g_strdup("") : NULL;

	g_autoptr(HeldImages) images = hold(target, true, error);
	return images ? function_lines(images, name, error) : NULL;
}

static struct plan *plan(struct target *target, const char *name, const struct point *point,
			 const char *args, GError **error)
{
	g_autoptr(HeldImages) images = hold(target, true, error);

	if (images && names_marker(target, name))
		return marker_plan(images->pdata[0], name, point, args, error);
	return images ? function_plan(images, name, point, args, error) : NULL;
}

const struct target_ops function_ops = {list, lookup, info, lines, plan};

const char *target_symbolize(struct target *target, uint64_t address, uint64_t *offset)
{
	GPtrArray *images = target->ops == &function_ops ? images_of(target, NULL) : NULL;

	for (size_t i = 0; images && i < images->len; i++) {
		const struct image *image = images->pdata[i];
		const struct program *program = image_program(image);

		if (image->hides_addresses ||
		    (program && !program_address(program, address, PF_X, &address)))
			return NULL;

		const struct symbol *symbol = symbols_at(image->symbols, address);
		if (symbol && offset)
			*offset = address - symbol->address;
		if (symbol)
			return symbol->name;
	}
	return NULL;
}

bool target_file_offset(struct target *target, uint64_t address, uint64_t known_address,
			uint64_t known_offset, uint64_t *file_offset)
{
	GPtrArray *images = target->ops == &function_ops ? images_of(target, NULL) : NULL;
	const struct program *program = images ? image_program(images->pdata[0]) : NULL;
	uint64_t linked;

	return program && program_address(program, known_offset, 0, &linked) &&
	       program_file_offset(program, address - known_address + linked, 0, file_offset);
}
