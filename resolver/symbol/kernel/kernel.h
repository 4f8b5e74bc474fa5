/* The running kernel and its modules as images. */
#pragma once

#include "resolver/symbol/image.h"

struct kernel_image {
	struct image image;
	struct image *vmlinux; /* for a module; else NULL */
	char *state;	       /* a module's row of module_rows */
	char *module_path;     /* under /lib/modules/RELEASE, or NULL */
	uint64_t text_start, text_end;
	const char *cut_at;	/* the kernel looks its names up without this suffix; or NULL */
	bool has_debug_symbols; /* with hidden addresses: the symbols are the debug file's */
	GHashTable *patched;	/* link addresses that the kernel rewrites; NULL until needed */

	struct btf *btf;
	bool btf_tried;
};

struct kernel;

struct kernel *kernel_new(struct resolver_context *context);
void kernel_free(struct kernel *kernel);

bool kernel_has_kprobes(const struct resolver_context *context);

/* vmlinux and then the modules, or the one that is named. Reads kallsyms when they have changed. */
GPtrArray *kernel_images(struct kernel *kernel, const char *module, GError **error);

/* With no symbols yet. `vmlinux` is NULL for vmlinux itself. */
struct kernel_image *kernel_image_new(struct resolver_context *context, const char *name,
				      struct image *vmlinux);

/* How much of a raw name comes before `cut_at`, which may be NULL. */
size_t length_before(const char *raw, const char *cut_at);

/* Where to look a variable up: a module also sees those that vmlinux does not keep to itself. */
const struct image *kernel_variable_owner(const struct image *image, const char *name);

/* Fills the symbols of `fresh`, a table of struct kernel_image by name, and marks the obstacles. */
bool kallsyms_read(struct kernel_image *vmlinux, GHashTable *fresh, GError **error);

/* The addresses in a debug file's jump label and static call tables. */
GHashTable *patched_addresses(const struct debug *debug);

/* Looks up some of a linked file's symbols in one pass; 0 for each that it lacks. */
void elf_addresses(Elf *elf, const char *const *names, uint64_t *addresses, size_t count);
