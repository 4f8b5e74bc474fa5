#include "resolver/symbol/kernel/kernel.h"

#include "resolver/common/file.h"
#include "resolver/common/modules.h"
#include "resolver/symbol/kernel/kallsyms.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#define LARGEST_LIST (64 << 20)

struct kernel {
	const struct resolver_options *options;
	char *modules;	   /* the module_rows that `images` was made for */
	GPtrArray *images; /* struct image, or NULL */
};

struct kernel *kernel_new(const struct resolver_options *options)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->options = options;
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	g_clear_pointer(&kernel->images, g_ptr_array_unref);
	g_free(kernel->modules);
	g_free(kernel);
}

/* modules.dep starts each line with a module's path. Its name has `_` where that may have `-`. */
static void find_module_paths(GHashTable *fresh)
{
	struct utsname system;

	uname(&system);

	g_autofree char *path = g_strdup_printf("/lib/modules/%s/modules.dep", system.release);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		line[strcspn(line, ":")] = '\0';

		g_autofree char *name = g_path_get_basename(line);
		name[strcspn(name, ".")] = '\0';

		struct kernel_image *module =
			g_hash_table_lookup(fresh, g_strdelimit(name, "-", '_'));
		if (module && !module->module_path)
			module->module_path = g_strdup(line);
	}
}

static struct image *unchanged_module(const struct kernel *kernel, const char *row)
{
	for (size_t i = 1; kernel->images && i < kernel->images->len; i++) {
		struct kernel_image *module = kernel->images->pdata[i];

		if (strcmp(module->state, row) == 0)
			return image_ref(&module->image);
	}
	return NULL;
}

static void add_module(struct kernel *kernel, const char *row, GPtrArray *images, GHashTable *fresh)
{
	struct image *image = unchanged_module(kernel, row);

	if (!image) {
		g_autofree char *name = g_strndup(row, strcspn(row, " "));
		struct kernel_image *module =
			kernel_image_new(kernel->options, name, images->pdata[0]);

		module->kernel = kernel;
		module->state = g_strdup(row);
		image = &module->image;
		g_hash_table_insert(fresh, image->name, module);
	}
	g_ptr_array_add(images, image);
}

static bool refresh(struct kernel *kernel, const char *modules, GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)image_unref);
	g_autoptr(GHashTable) fresh = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *rows = g_strdup(modules);
	char *rest = rows;

	if (kernel->images) {
		g_ptr_array_add(images, image_ref(kernel->images->pdata[0]));
	} else {
		struct kernel_image *vmlinux = kernel_image_new(kernel->options, "vmlinux", NULL);

		vmlinux->kernel = kernel;
		g_ptr_array_add(images, vmlinux);
		g_hash_table_insert(fresh, "vmlinux", vmlinux);
	}
	for (char *row; (row = next_line(&rest));)
		add_module(kernel, row, images, fresh);
	if (g_hash_table_size(fresh)) {
		find_module_paths(fresh);
		if (!kallsyms_read(images->pdata[0], fresh, error))
			return false;
	}

	g_clear_pointer(&kernel->images, g_ptr_array_unref);
	kernel->images = g_steal_pointer(&images);
	g_free(kernel->modules);
	kernel->modules = g_strdup(modules);
	return true;
}

GPtrArray *kernel_images(struct kernel *kernel, const char *module, GError **error)
{
	g_autofree char *modules = module_rows();

	if (g_strcmp0(modules, kernel->modules) != 0 && !refresh(kernel, modules, error))
		return NULL;

	GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)image_unref);
	for (size_t i = 0; i < kernel->images->len; i++) {
		struct image *image = kernel->images->pdata[i];

		if (!module || (image->is_module && strcmp(image->name, module) == 0))
			g_ptr_array_add(images, image_ref(image));
	}
	if (images->len)
		return images;
	g_ptr_array_unref(images);
	refuse(error, ENOENT, "the module %s has been unloaded; load it with modprobe", module);
	return NULL;
}

GPtrArray *kernel_all_images(const struct image *image)
{
	return ((const struct kernel_image *)image)->kernel->images;
}
