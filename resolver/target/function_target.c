
#include "resolver/target/function_target.h"

#include "resolver/browse/call_lists.h"
#include "resolver/browse/type_files.h"
#include "resolver/common/name_list.h"
#include "resolver/site/copies.h"
#include "resolver/site/function_names.h"
#include "resolver/site/timer_plan.h"
#include "resolver/symbol/kernel/kernel.h"
#include "resolver/symbol/program.h"
#include "resolver/target/address_table.h"
#include "resolver/target/function_info.h"
#include "resolver/target/function_lines.h"
#include "resolver/target/marker.h"
#include "resolver/target/plans/function_plan.h"
#include "resolver/target/plans/graph_plan.h"
#include "resolver/target/task_value.h"
#include "resolver/target/tracepoint.h"
#include "resolver/unwind/inline_read.h"
#include "resolver/unwind/unwind_read.h"

static GPtrArray *load_program(struct target *target, GError **error)
{
	struct image *image =
		program_read(target->options, target->file, target->name, target->root, error);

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
	if (!target->images)
		target->images = target->kernel ? kernel_images(target->kernel, target->name, error)
						: load_program(target, error);
	return target->images;
}

static GPtrArray *probeable_images(struct target *target, GError **error)
{
	if (target->kernel && !target->options->has_kprobes) {
		refuse(error, EOPNOTSUPP,
		       "this kernel has no kprobe events; boot one built with "
		       "CONFIG_KPROBE_EVENTS, or use bin/ and tracepoint/");
		return NULL;
	}
	return images_of(target, error);
}

/* Images that are being worked on. Afterwards libdw gives back what memory it can. */
typedef GPtrArray HeldImages;

static HeldImages *hold(struct target *target, bool search_again, GError **error)
{
	GPtrArray *images = probeable_images(target, error);

	for (size_t i = 0; images && search_again && i < images->len; i++)
		image_search(images->pdata[i]);
	return images;
}

static void release(HeldImages *images)
{
	for (size_t i = images->len; i--;) {
		struct image *image = images->pdata[i];

		if (image->debug)
			debug_trim(image->debug);
	}
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldImages, release)

static GPtrArray *make_listing(GPtrArray *images)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (size_t i = 0; i < images->len; i++) {
		const struct program *program = image_program(images->pdata[i]);

		function_names_add(images->pdata[i], names);
		for (size_t j = 0; program && j < program->markers->len; j++)
			g_ptr_array_add(
				names,
				(char *)g_array_index(program->markers, struct marker, j).name);
	}
	return names_sorted(names);
}

static GPtrArray *list(struct target *target, GError **error)
{
	if (target->kernel && !target->options->has_kprobes)
		return g_ptr_array_new();

	g_autoptr(HeldImages) images = hold(target, true, error);
	unsigned debug_files = 0;

	if (!images)
		return NULL;
	for (size_t i = 0; i < images->len; i++) {
		const struct debug *debug = image_dwarf(images->pdata[i]);

		debug_files +=
			debug && !debug->is_placeholder && !image_dwarf_problem(images->pdata[i]);
	}
	if (!target->listing || debug_files != target->listed_debug_files) {
		g_clear_pointer(&target->listing, g_ptr_array_unref);
		target->listing = make_listing(images);
		target->listed_debug_files = debug_files;
		target->stamp = g_get_monotonic_time();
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

static struct browser *browser_of(struct target *target)
{
	if (!target->browser)
		target->browser = browser_new(target->images);
	return target->browser;
}

/* Calls lead from a module's target into other images, which have to be those of the moment. */
static HeldImages *hold_for_calls(struct target *target, GError **error)
{
	if (!probeable_images(target, error))
		return NULL;
	if (!target->kernel)
		return hold(target, true, error);

	g_autoptr(GPtrArray) all = kernel_images(target->kernel, NULL, error);
	return all ? kernel_all_images(all->pdata[0]) : NULL;
}

static char *related(struct target *target, const char *name, enum relation relation,
		     GError **error)
{
	if (names_marker(target, name))
		return lookup(target, name, error) ? g_strdup("") : NULL;

	g_autoptr(HeldImages) images = hold_for_calls(target, error);
	g_autoptr(GArray) copies = images ? browser_copies(browser_of(target), name, error) : NULL;
	owned(related) found = related_new();

	if (!copies)
		return NULL;
	if (relation == RELATION_CALLEES)
		list_callees(target->browser, copies, found);
	else if (relation == RELATION_CALLERS)
		list_callers(target->browser, copies, found);
	else
		list_types(copies, found);
	return related_text(found);
}

/* Without a function, it needs no kprobes. */
static char *type(struct target *target, const char *name, const char *type_name, GError **error)
{
	bool has_function = name && !names_marker(target, name);
	g_autoptr(HeldImages) images =
		has_function ? hold(target, !target->kernel, error) : images_of(target, error);
	g_autoptr(GArray) copies =
		images && has_function ? browser_copies(browser_of(target), name, error) : NULL;

	if (!images || (has_function && !copies))
		return NULL;
	return type_file_text(browser_of(target), copies, type_name, error);
}

/* It needs no kprobes, and no module's debug file. */
static struct plan *plan_timer(struct target *target, const char *name,
			       const struct wanted_fields *wanted, GError **error)
{
	g_autoptr(HeldImages) images = images_of(target, error);

	if (!images)
		return NULL;
	image_search(images->pdata[0]);
	return timer_plan(target->options, images->pdata[0], name, wanted, error);
}

static struct plan *plan_tracepoint(struct target *target, const char *name,
				    const struct wanted_fields *wanted, GError **error)
{
	g_autoptr(HeldImages) images = images_of(target, error);

	return images ? tracepoint_plan(images, name, wanted, error) : NULL;
}

static struct plan *plan(struct target *target, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	if (point->kind == POINT_TIMER)
		return plan_timer(target, name, wanted, error);
	if (point->kind == POINT_TRACEPOINT)
		return plan_tracepoint(target, name, wanted, error);

	g_autoptr(HeldImages) images = hold(target, true, error);
	if (images && names_marker(target, name))
		return marker_plan(images->pdata[0], name, point, wanted, error);
	if (images && point->kind == POINT_GRAPH)
		return graph_plan(images, name, wanted, error);
	return images ? function_plan(images, name, point, wanted, error) : NULL;
}

static GBytes *address_table(struct target *target, bool is_hurried G_GNUC_UNUSED, GError **error)
{
	return images_of(target, error) ? address_table_make(target->images) : NULL;
}

static struct plan *task_value(struct target *target, const char *word, GError **error)
{
	g_autoptr(HeldImages) images = images_of(target, error);

	return images ? task_value_plan(images->pdata[0], word, error) : NULL;
}

static GBytes *unwind_table(struct target *target, GError **error)
{
	int file = target->images ? image_program(target->images->pdata[0])->file : target->file;

	return unwind_read(target->options, file, target->name, target->root, error);
}

static GBytes *inline_table(struct target *target, uint64_t window, GError **error)
{
	return images_of(target, error) ? inline_read(target->images->pdata[0], window, error)
					: NULL;
}

const struct target_ops function_ops = {list,	      lookup,	     info,	 lines,
					plan,	      address_table, task_value, unwind_table,
					inline_table, related,	     type};
