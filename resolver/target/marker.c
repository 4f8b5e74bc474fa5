#include "resolver/target/marker.h"

#include "resolver/common/nearest.h"
#include "resolver/site/code/enclosing.h"
#include "resolver/site/context/position_context.h"
#include "resolver/symbol/program.h"
#include "resolver/target/info_text.h"
#include "resolver/target/plans/function_plan.h"
#include "resolver/target/semaphore.h"
#include "resolver/target/target_kind.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"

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
	struct copy copy = {image, marker->name,
			    .instance = enclosing_instance(image, marker->address)};

	enclosing_symbol(image, marker->address, marker->name, &copy.symbol);
	copy.address = copy.symbol.address;
	return copy;
}

char *marker_info(struct image *image, const char *name, GError **error)
{
	g_autoptr(GPtrArray) markers = select_markers(image, name, error);

	if (!markers)
		return NULL;

	GString *info = g_string_new(NULL);
	info_text_row(info, "marker", "%s", name);
	info_text_row(info, "source", "SDT notes");
	for (size_t i = 0; i < markers->len; i++) {
		const struct marker *marker = markers->pdata[i];
		struct copy copy = copy_at(image, marker);
		g_autofree char *where = copy_describe(&copy, marker->address);

		info_text_row(info, "address", "0x%" PRIx64 " in %s", marker->address, where);
		info_text_row(info, "operands", "%s", marker->operands);
		if (marker->semaphore)
			info_text_row(info, "semaphore", "0x%" PRIx64, marker->semaphore);
	}
	if (image->unusable)
		info_text_row(info, "points", "none: %s", image->unusable);
	else
		info_text_row(info, "entry", "yes; it is a marker's only point");
	return g_string_free(info, FALSE);
}

static bool refuses_uprobe(struct image *image, uint64_t address)
{
	uint8_t bytes[8];
	struct instruction first;

	return image->ops->read_code(image, address, sizeof(bytes), bytes) &&
	       image->arch->code->decode((struct machine_code){bytes, sizeof(bytes), address},
					 &first) &&
	       first.is_padding && first.refuses_uprobe;
}

/* A neighbour of a nop that runs exactly when the nop does and has the same operands, or NULL. */
static const struct instruction *beside_nop(const struct flow *flow, int nop)
{
	const struct instruction *insns = flow->insns;

	if (nop > 0 && flow_only_follows(flow, nop) && insns[nop - 1].is_padding &&
	    !insns[nop - 1].refuses_uprobe)
		return &insns[nop - 1];
	if (nop + 1 < flow->count && flow_only_follows(flow, nop + 1) &&
	    !insns[nop + 1].refuses_uprobe)
		return &insns[nop + 1];
	return NULL;
}

/* Returns a copy of the marker, with an address that takes a probe. */
static struct marker *fit_uprobe(struct image *image, const struct marker *marker, GError **error)
{
	struct marker fitted = *marker;

	if (refuses_uprobe(image, marker->address)) {
		struct copy copy = copy_at(image, marker);
		owned(outer_function) outer = NULL;
		const struct flow *flow = outer_function_of(&copy, &outer)->flow;
		int nop = flow ? flow_find(flow, marker->address) : -1;
		const struct instruction *other = nop < 0 ? NULL : beside_nop(flow, nop);

		if (!other) {
			refuse(error, EOPNOTSUPP,
			       "%s at 0x%" PRIx64 " is a five-byte nop, where Linux 6.18 and later "
			       "would overwrite the red zone, and no instruction beside it is "
			       "known to "
			       "run only with it; build it with a header whose markers start with "
			       "a one-byte nop",
			       marker->name, marker->address);
			return NULL;
		}
		fitted.address = other->address;
	}
	return g_memdup2(&fitted, sizeof(fitted));
}

static bool add_site(struct plan *plan, struct image *image, const struct marker *marker,
		     struct args *args, GError **error)
{
	const struct program *program = image_program(image);
	struct copy copy = copy_at(image, marker);
	owned(site) site = site_new();
	struct pc_context context;
	Dwarf_Die die;

	site->function = g_strdup(marker->name);
	site->description = copy_describe(&copy, marker->address);
	site->address = marker->address;
	site->copy = plan->sites->len;
	if (!program_file_offset(program, marker->address, PF_X, &site->file_offset) ||
	    (marker->semaphore &&
	     !program_file_offset(program, marker->semaphore, PF_W, &site->semaphore_offset)))
		return refuse(error, ERANGE,
			      "the note of %s points outside the file's contents; rebuild %s",
			      marker->name, image->name);
	position_context(&(struct position){&copy, marker->address, .pc_kind = PC_OFFSET}, &context,
			 &die);
	context.operands = marker->operands;
	if (!bind_site(site, &context, args, error))
		return false;
	g_ptr_array_add(plan->sites, g_steal_pointer(&site));
	return true;
}

struct plan *marker_plan(struct image *image, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	g_autoptr(GPtrArray) markers = select_markers(image, name, error);

	if (!markers ||
	    !check_only_entry(image->options, name, "marker", point, markers->len, error))
		return NULL;

	owned(plan) plan = plan_for_image(image, error);
	owned(args) args = plan ? args_parse(wanted, error) : NULL;

	if (!args)
		return NULL;
	g_free(plan->source);
	plan->source = g_strdup("SDT notes");

	g_autoptr(GPtrArray) fitted = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < markers->len; i++) {
		g_ptr_array_add(fitted, fit_uprobe(image, markers->pdata[i], error));
		if (!fitted->pdata[i] || !add_site(plan, image, fitted->pdata[i], args, error))
			return NULL;
	}
	if (!semaphores_plan(plan, image_program(image), fitted, error))
		return NULL;
	return bind_finish(plan, args, error) ? g_steal_pointer(&plan) : NULL;
}
