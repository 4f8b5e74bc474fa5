/*
 * If f calls g and g calls h, and the compiler inlines g, then f's machine code calls h. Somebody
 * who reads the source looks for g, and somebody who wants a `call` probe needs f and h. So a call
 * counts both for the function whose source has it and for the one whose machine code has it.
 */
#include "resolver/browse/call_lists.h"

#include "resolver/browse/libraries.h"
#include "resolver/site/calls/callees.h"
#include "resolver/site/calls/callers.h"
#include "resolver/site/calls/inlined_calls.h"
#include "resolver/site/code/enclosing.h"
#include "resolver/symbol/program.h"

static const char *place_of(const struct browser *browser, struct image *image)
{
	return g_ptr_array_find(browser->images, image, NULL) ? PLACE_OWN : PLACE_KERNEL;
}

static const char *library_of(struct browser *browser, const char *import, struct related *related)
{
	if (!browser->imports)
		browser->imports = libraries_of_imports(browser->images->pdata[0]);

	const char *path = g_hash_table_lookup(browser->imports, import);
	if (!path)
		related_note(related,
			     "some links may lead nowhere, as their library was not found; look "
			     "under pid/ while the program runs");
	return path ?: PLACE_UNKNOWN;
}

static void note_stripped(struct image *image, struct related *related)
{
	g_autofree char *remedy = image->ops->debug_remedy(image);

	related_note(related, "functions whose names were stripped from %s are left out; %s",
		     image->name, remedy);
}

static void add_callee(struct browser *browser, const struct destination *to,
		       struct related *related)
{
	g_autofree char *imported = to->import ? symbols_listed_name(to->import) : NULL;
	const char *name =
		imported || !to->image ? imported : function_name_at(to->image, to->address);

	if (!name)
		note_stripped(browser->images->pdata[0], related);
	else
		related_add(related, name,
			    to->image ? place_of(browser, to->image)
				      : library_of(browser, to->import, related));
}

static bool add_out_of_line(struct browser *browser, struct call_scan *scan,
			    const struct copy *copy, struct related *related, GError **error)
{
	owned(callees) callees = callees_of_copy(scan, copy, error);

	for (size_t i = 0; callees && i < callees->list->len; i++)
		add_callee(browser, &g_array_index(callees->list, struct callee, i).at, related);
	return callees;
}

/* The calls of the functions that it inlines in turn are theirs. */
static bool add_inlined(struct browser *browser, struct call_scan *scan, const struct copy *copy,
			GArray *inlined, struct related *related, GError **error)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));

	copy_code(copy, ranges);
	g_array_set_size(scan->calls, 0);
	for (size_t i = 0; i < ranges->len; i++)
		if (!call_scan_range(scan, g_array_index(ranges, struct pc_range, i)))
			return call_scan_refuse(copy->image, error);
	for (size_t i = 0; i < scan->calls->len; i++) {
		const struct direct_call *call = &g_array_index(scan->calls, struct direct_call, i);
		bool is_loop = call->is_jump && call->to.address == copy->symbol.address;
		bool is_own_part = call->to.symbol && call->to.symbol->kind == SYMBOL_PART &&
				   g_str_equal(call->to.symbol->name, copy->function);

		if (!is_loop && !is_own_part &&
		    !call_stays_within(call, copy->image, &copy->symbol) &&
		    !call_may_stay_within(call, &copy->symbol) &&
		    !inlined_call_at(copy->image, inlined, call->from))
			add_callee(browser, &call->to, related);
	}
	return true;
}

static void add_callees_of(struct browser *browser, struct call_scan *scan, const struct copy *copy,
			   struct related *related)
{
	g_autoptr(GArray) inlined = inlined_calls_in(copy->image, copy->instance);
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < inlined->len; i++) {
		const struct inlined_call *call = &g_array_index(inlined, struct inlined_call, i);

		if (!call->caller)
			related_add(related, call->name, PLACE_OWN);
	}
	if (copy->is_inlined ? !add_inlined(browser, scan, copy, inlined, related, &error)
			     : !add_out_of_line(browser, scan, copy, related, &error))
		related_note(related, "%s", error->message);
}

void list_callees(struct browser *browser, GArray *copies, struct related *related)
{
	owned(call_scan) in_kernel = NULL;
	size_t freed = 0;

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);
		struct call_scan **scan = copy->image->in_kernel ? &in_kernel : &browser->scan;

		freed += copy->symbol.obstacle == OBSTACLE_INIT;
		if (copy->is_wrapper || copy->symbol.obstacle == OBSTACLE_INIT)
			continue;
		if (!*scan || (*scan)->image != copy->image) {
			g_clear_pointer(scan, call_scan_free);
			*scan = call_scan_new(copy->image);
		}
		g_atomic_int_inc(&copy->image->options->progress->steps);
		add_callees_of(browser, *scan, copy, related);
	}
	if (freed == copies->len)
		related_note(related, "it %s", image_obstacle_text(OBSTACLE_INIT));
}

/* The inlined calls of the function that was last looked into, which often has the next call too.
 */
struct latest_caller {
	const struct index_instance *instance;
	GArray *inlined;
};

static GArray *inlined_around(struct latest_caller *latest, struct image *image, uint64_t address)
{
	const struct index_instance *instance = enclosing_instance(image, address);

	g_atomic_int_inc(&image->options->progress->steps);
	if (!latest->inlined || instance != latest->instance) {
		g_clear_pointer(&latest->inlined, g_array_unref);
		*latest = (struct latest_caller){instance, inlined_calls_in(image, instance)};
	}
	return latest->inlined;
}

/* Where a function's start was inlined, it is that copy which calls the rest. */
static bool is_call_of_own_part(GArray *copies, const struct inlined_call *inner)
{
	for (size_t i = 0; i < copies->len; i++)
		if (copies_get(copies, i)->symbol.kind == SYMBOL_PART &&
		    !copies_get(copies, i)->is_inlined &&
		    g_str_equal(copies_get(copies, i)->function, inner->name))
			return true;
	return false;
}

static void note_uncalled(struct image *image, struct related *related)
{
	g_autofree char *remedy = image_debug_remedy(image);

	if (remedy)
		related_note(related,
			     "no direct call was found, but only DWARF shows those that were "
			     "inlined; %s",
			     remedy);
}

void list_callers(struct browser *browser, GArray *copies, struct related *related)
{
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct incoming_call));
	g_autoptr(GError) error = NULL;
	struct image *own = copies_get(copies, 0)->image;
	struct latest_caller latest = {0};

	if (!callers_find(copies, calls, &error))
		related_note(related, "%s", error->message);
	if (image_program(own) && image_program(own)->is_stripped && !image_dwarf(own))
		note_stripped(own, related);
	if (!calls->len)
		note_uncalled(own, related);
	for (size_t i = 0; i < calls->len; i++) {
		struct incoming_call call = g_array_index(calls, struct incoming_call, i);
		const char *place = place_of(browser, call.image);
		const struct inlined_call *inner = inlined_call_at(
			call.image, inlined_around(&latest, call.image, call.from), call.from);

		related_add(related, function_name_at(call.image, call.from), place);
		if (inner && !g_tree_lookup(related->places, inner->name) &&
		    (!g_str_equal(inner->name, copies_get(copies, 0)->function) ||
		     !is_call_of_own_part(copies, inner)))
			related_add(related, inner->name, place);
	}
	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (!copy->is_inlined || copy->symbol.obstacle == OBSTACLE_INIT)
			continue;

		const struct inlined_call *inner = inlined_caller_of(
			inlined_around(&latest, copy->image, copy->address), copy);
		related_add(related, function_name_at(copy->image, copy->address), PLACE_OWN);
		related_add(related, inner ? inner->name : NULL, PLACE_OWN);
	}
	g_clear_pointer(&latest.inlined, g_array_unref);
}
