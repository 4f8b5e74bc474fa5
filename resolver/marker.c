/* SDT markers in a program's folder. */
#include "resolver/nearest.h"
#include "resolver/sheet.h"
#include "resolver/site/places.h"
#include "resolver/symbol/program.h"
#include "resolver/target.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define PREFIX "sdt:"

bool is_marker_name(const char *name)
{
	return g_str_has_prefix(name, PREFIX) && name[strlen(PREFIX)] != ':';
}

/* The sites (struct marker) of the marker, or of all that a glob matches. */
static GPtrArray *select_markers(const struct image *image, const char *name, GError **error)
{
	const GArray *all = image_program(image)->markers;
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	struct nearest nearest;

	nearest_begin(&nearest, name);
	for (size_t i = 0; i < all->len; i++) {
		struct marker *marker = &g_array_index(all, struct marker, i);

		if (strcmp(name, marker->name) == 0 || fnmatch(name, marker->name, 0) == 0)
			g_ptr_array_add(found, marker);
		nearest_offer(&nearest, marker->name);
	}
	if (found->len)
		return g_steal_pointer(&found);

	g_autofree char *names = nearest_end(&nearest);
	refuse(error, ENOENT, "no marker %s among the %u SDT notes of %s; %s%s", name, all->len,
	       image->name, names ? "the nearest are " : "list them as sdt:*", names ?: "");
	return NULL;
}

bool marker_lookup(struct image *image, const char *name, GError **error)
{
	g_autoptr(GPtrArray) markers = select_markers(image, name, error);

	return markers;
}

/* The function around a marker. */
static struct copy copy_at(struct image *image, const struct marker *marker)
{
	struct copy copy = {image, marker->name, .instance = instance_at(image, marker->address)};

	holder_at(image, marker->address, marker->name, &copy.holder);
	copy.address = copy.holder.address;
	return copy;
}

char *marker_info(struct image *image, const char *name, GError **error)
{
	g_autoptr(GPtrArray) markers = select_markers(image, name, error);

	if (!markers)
		return NULL;

	GString *sheet = g_string_new(NULL);
	sheet_row(sheet, "marker", "%s", name);
	sheet_row(sheet, "source", "SDT notes");
	for (size_t i = 0; i < markers->len; i++) {
		const struct marker *marker = markers->pdata[i];
		struct copy copy = copy_at(image, marker);
		g_autofree char *where = copy_describe(&copy, marker->address);

		sheet_row(sheet, "address", "0x%" PRIx64 " in %s", marker->address, where);
		sheet_row(sheet, "operands", "%s", marker->operands);
		if (marker->semaphore)
			sheet_row(sheet, "semaphore", "0x%" PRIx64, marker->semaphore);
	}
	if (image->unusable)
		sheet_row(sheet, "points", "none: %s", image->unusable);
	else
		sheet_row(sheet, "entry", "yes; it is a marker's only point");
	return g_string_free(sheet, FALSE);
}

/* The kernel counts in the first writable mapping of the semaphore's page, right or not. */
static bool is_mapped_twice(const struct program *program, uint64_t offset)
{
	uint64_t page = offset & -(uint64_t)sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < program->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(program->segments, GElf_Phdr, i);
		uint64_t end = segment->p_offset + segment->p_filesz;

		if ((segment->p_flags & PF_W) && end > page && end <= offset)
			return true;
	}
	return false;
}

static bool add_site(struct plan *plan, struct image *image, const struct marker *marker,
		     struct args *args, GError **error)
{
	const struct program *program = image_program(image);
	struct copy copy = copy_at(image, marker);
	owned(site) site = site_new();
	struct spot spot;
	Dwarf_Die die;

	site->function = g_strdup(marker->name);
	site->description = copy_describe(&copy, marker->address);
	site->copy = plan->sites->len;
	if (!program_file_offset(program, marker->address, PF_X, &site->file_offset) ||
	    (marker->semaphore &&
	     !program_file_offset(program, marker->semaphore, PF_W, &site->semaphore_offset)))
		return refuse(error, ERANGE,
			      "the note of %s points outside the file's contents; rebuild %s",
			      marker->name, image->name);
	if (marker->semaphore && is_mapped_twice(program, site->semaphore_offset))
		g_ptr_array_add(
			plan->notes,
			g_strdup_printf("the semaphore of %s shares a page with another segment, "
					"so the kernel does not set it in processes that start "
					"later; link with -z separate-loadable-segments",
					marker->name));
	place_spot(&(struct place){&copy, marker->address, .moment = MOMENT_OFFSET}, &spot, &die);
	spot.operands = marker->operands;
	if (!bind_site(site, &spot, args, error))
		return false;
	g_ptr_array_add(plan->sites, g_steal_pointer(&site));
	return true;
}

struct plan *marker_plan(struct image *image, const char *name, const struct point *point,
			 const char *text, GError **error)
{
	g_autoptr(GPtrArray) markers = select_markers(image, name, error);

	if (!markers ||
	    !check_only_entry(image->context, name, "marker", point, markers->len, error))
		return NULL;

	owned(plan) plan = plan_for_image(image, error);
	owned(args) args = plan ? args_parse(text, error) : NULL;

	if (!args)
		return NULL;
	g_free(plan->source);
	plan->source = g_strdup("SDT notes");
	for (size_t i = 0; i < markers->len; i++)
		if (!add_site(plan, image, markers->pdata[i], args, error))
			return NULL;
	return bind_finish(plan, args, error) ? g_steal_pointer(&plan) : NULL;
}
