#include "resolver/symbol/image.h"

#include "resolver/symbol/debug_search.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/elf/sections.h"

struct image *image_new(size_t size, const struct image_ops *ops,
			const struct resolver_options *options, const char *name)
{
	struct image *image = g_atomic_rc_box_alloc0(size);

	image->ops = ops;
	image->options = options;
	image->name = g_strdup(name);
	image->root = g_strdup("");
	image->symbols = symbols_new();
	image->refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return image;
}

struct image *image_ref(struct image *image)
{
	return g_atomic_rc_box_acquire(image);
}

static void image_clear(struct image *image)
{
	g_clear_pointer(&image->debug, debug_free);
	image->ops->clear(image);
	g_free(image->name);
	g_free(image->root);
	g_free(image->build_id);
	g_free(image->unusable);
	g_free(image->table_problem);
	symbols_free(image->symbols);
	g_clear_pointer(&image->local_calls, g_array_unref);
	g_clear_pointer(&image->call_edges, g_array_unref);
	g_clear_pointer(&image->instance_filter.hashes, g_hash_table_unref);
	g_hash_table_unref(image->refused);
}

void image_unref(struct image *image)
{
	g_atomic_rc_box_release_full(image, (GDestroyNotify)image_clear);
}

/* What a local search refuses might do for another, so that is not remembered. */
static struct debug *search_debug_file(struct image *image, bool is_local)
{
	g_autoptr(GHashTable) refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct debug_search search = {
		.options = image->options,
		.name = image->name,
		.root = image->root,
		.build_id = image->build_id,
		.in_kernel = image->in_kernel,
		.is_local = is_local,
		.refused = is_local ? refused : image->refused,
		.image = image,
		.adopt = image->ops->adopt,
	};

	search_begin(&search);
	image->ops->search(image, &search);
	return search_end(&search, !image->searched);
}

void image_search(struct image *image)
{
	struct debug *found = !image->debug || image->debug->is_placeholder
				      ? search_debug_file(image, false)
				      : NULL;

	if (found) {
		g_clear_pointer(&image->debug, debug_free);
		image->debug = found;
		image->is_supplemented = false;
	} else if (image->debug) {
		debug_refresh(image->debug);
	}
	image->searched = true;
}

struct debug *image_local_debug(struct image *image)
{
	if (!image->debug && !image->searched)
		image->debug = search_debug_file(image, true);
	return image->debug;
}

static void index_in_view(struct image *image)
{
	const struct resolver_options *options = image->options;
	struct progress *progress = options->progress;

	if (!image->debug || !image->debug->has_dwarf || image->debug->index)
		return;
	progress->percent = 0;
	g_strlcpy(progress->indexing, image->name, sizeof(progress->indexing));
	debug_index(image->debug, options->cachedir, progress);
	memset(progress->indexing, 0, sizeof(progress->indexing));
}

struct debug *image_dwarf(struct image *image)
{
	if (!image->searched)
		image_search(image);
	index_in_view(image);
	if (image->ops->supplement && !image->is_supplemented) {
		image->is_supplemented = true;
		image->ops->supplement(image);
		index_in_view(image);
	}
	return image->debug && image->debug->has_dwarf ? image->debug : NULL;
}

struct debug *image_local_dwarf(struct image *image)
{
	image_local_debug(image);
	index_in_view(image);
	return image->debug && image->debug->has_dwarf ? image->debug : NULL;
}

char *image_source(struct image *image)
{
	const struct debug *debug = image_dwarf(image);

	if (debug && debug->made && !elf_has_dwarf(debug->elf))
		return g_strdup_printf("%s, lines and inlined calls from .gopclntab",
				       image->symbol_source);
	if (debug && debug->made)
		return g_strdup_printf(
			"%s, Go's lines and inlined calls from .gopclntab, DWARF for C from %s",
			image->symbol_source, debug->path);
	if (debug)
		return g_strdup_printf("%s, DWARF from %s", image->symbol_source, debug->path);
	if (image->ops->btf && image->ops->btf(image))
		return g_strdup_printf("%s, BTF", image->symbol_source);
	return g_strdup(image->symbol_source);
}

const char *image_dwarf_problem(struct image *image)
{
	image_dwarf(image);
	return image->debug && image->debug->problem ? image->debug->problem : image->table_problem;
}

char *image_debug_remedy(struct image *image)
{
	if (image_dwarf_problem(image))
		return g_strconcat("note that ", image_dwarf_problem(image), NULL);
	return image_dwarf(image) ? NULL : image->ops->debug_remedy(image);
}

void image_notes(struct image *image, GPtrArray *notes)
{
	const char *problem = image_dwarf_problem(image);
	GHashTableIter files;
	void *why;

	for (g_hash_table_iter_init(&files, image->refused);
	     g_hash_table_iter_next(&files, NULL, &why);)
		if (*(char *)why)
			g_ptr_array_add(notes, g_strdup(why));
	if (image->debug && image->debug->is_damaged)
		g_ptr_array_add(notes, g_strdup_printf("ignored the DWARF in %s: it is damaged",
						       image->debug->path));
	if (problem)
		g_ptr_array_add(notes, g_strdup(problem));
}

bool image_refuse_without_dwarf(struct image *image, const char *purpose, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) tried = g_string_new(NULL);
	g_autofree char *remedy = image->ops->debug_remedy(image);

	if (image_dwarf_problem(image))
		return refuse(error, ENODATA, "%s needs debug information, and %s", purpose,
			      image_dwarf_problem(image));
	if (image_dwarf(image))
		g_string_printf(tried, "%s does not describe it", image->debug->path);
	else
		g_string_printf(
			tried, "none was found for %s (tried %s, /usr/lib/debug%s%s)", image->name,
			image->in_kernel ? "/boot, /lib/modules" : "the file, its debug link",
			image->options->debugdir ? ", debugdir" : "",
			g_getenv("DEBUGINFOD_URLS") ? ", debuginfod" : "");
	image_notes(image, notes);
	for (size_t i = 0; i < notes->len; i++)
		g_string_append_printf(tried, ", %s", (char *)notes->pdata[i]);
	return refuse(error, ENODATA, "%s needs debug information, and %s; %s", purpose, tried->str,
		      remedy);
}

const char *image_obstacle_text(enum obstacle obstacle)
{
	static const char *const texts[] = {
		[OBSTACLE_NONE] = "can be probed",
		[OBSTACLE_BLACKLIST] = "is on the kprobe blacklist",
		[OBSTACLE_NOTRACE] = "is notrace, so the kernel refuses to probe it",
		[OBSTACLE_INIT] = "is init code, which the kernel has freed",
		[OBSTACLE_LABEL] = "is a label in the kernel's layout, not a function",
		[OBSTACLE_PATCHED] = "is at a jump label, static call or trap, where the kernel "
				     "allows no probe",
		[OBSTACLE_AMBIGUOUS] = "shares its name, and without a usable address (see "
				       "kptr_restrict) the kernel cannot be told which is meant",
	};

	return texts[obstacle];
}
