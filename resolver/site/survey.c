/* One point across all the copies of a name: which take part, and what to say when none can. */
#include "resolver/site/folding.h"
#include "resolver/site/forwarding.h"
#include "resolver/site/wrappers.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#define MOST_NOTES 200

struct request {
	GArray *copies;
	const char *name;
	const struct point *point;
	struct survey *survey;
	GError *first_refusal;
	unsigned refusals;
	unsigned slack; /* added to line/+N */
};

static bool has_out_of_line(const struct request *request, const struct copy *part)
{
	for (size_t i = 0; i < request->copies->len; i++) {
		const struct copy *copy = copies_get(request->copies, i);

		if (!copy->is_inlined && !copy->is_continuation &&
		    strcmp(copy->function, part->function) == 0)
			return true;
	}
	return false;
}

static void set_roles(struct survey *survey, size_t first, enum site_role role)
{
	for (size_t i = first; i < survey->positions->len; i++) {
		struct position *position = &g_array_index(survey->positions, struct position, i);

		if (position->role == SITE_HIT)
			position->role = role;
	}
}

/* The kernel would run two probes on one instruction in an order of its own. */
static void join_halves(struct survey *survey, size_t first)
{
	struct position *begin = &g_array_index(survey->positions, struct position, first);

	for (size_t i = first + 1; i < survey->positions->len; i++) {
		const struct position *end = &g_array_index(survey->positions, struct position, i);

		if (end->address == begin->address && end->pc_kind == PC_RETURNING &&
		    end->step.transfer != TRANSFER_RETURN_IF) {
			begin->role = SITE_CALL_WHOLE;
			g_array_set_size(survey->positions, first + 1);
		}
	}
}

static bool add_call(struct survey *survey, const struct copy *copy, GError **error)
{
	size_t first = survey->positions->len;

	if (!positions_of_entry(survey, copy, error))
		return false;
	set_roles(survey, first, SITE_CALL_BEGIN);
	if (!positions_of_end(survey, copy, error))
		return false;
	set_roles(survey, first, SITE_CALL_END);
	join_halves(survey, first);
	return true;
}

static bool add_line(struct request *request, const struct copy *copy, GError **error)
{
	uint64_t line = request->point->number;
	Dwarf_Die die;

	if (copy->is_wrapper && !copy->lacks_lines)
		survey_note(request->survey,
			    "cannot see the line in %s, a wrapper that holds a copy of %s with no "
			    "record of its lines",
			    copy->holder.raw, copy->function);
	if (line > G_MAXINT || !copy_die(copy, &die))
		return true;

	unsigned first = die_line(&die);
	if (request->point->relative)
		line += first + request->slack;
	return line < first || positions_of_line(request->survey, copy, line, error);
}

/* An offset counts from the function's own code. */
static bool takes_offset(const struct copy *copy)
{
	return !copy->is_inlined && !copy->is_continuation && !copy->is_wrapper &&
	       !(copy->folding && copy->folding->is_second);
}

static bool add_copy(struct request *request, const struct copy *copy, GError **error)
{
	struct survey *survey = request->survey;
	bool is_part = copy->is_continuation && copy->holder.kind == SYMBOL_PART;

	if (copy->is_unresolved)
		return refuse(
			error, EPERM,
			"%s is an IFUNC, and the implementations that it chooses among were not "
			"found in its code",
			copy->function);
	if (copy->is_forwarder && request->point->kind != POINT_OFFSET)
		return true;
	switch (request->point->kind) {
	case POINT_ENTRY:
		if (is_part && !copy->instance)
			return positions_of_part(survey, copy, error);
		return copy->is_continuation ||
		       (copy->is_inlined && inlined_forwards(survey, request->copies, copy)) ||
		       positions_of_entry(survey, copy, error);
	case POINT_RETURN:
	case POINT_CALL:
		if (copy->is_inlined ||
		    (copy->is_continuation && (!is_part || has_out_of_line(request, copy))))
			return true;
		return (request->point->kind == POINT_CALL ? add_call
							   : positions_of_end)(survey, copy, error);
	case POINT_LINE:
		return add_line(request, copy, error);
	default:
		return !takes_offset(copy) ||
		       positions_of_offset(survey, copy, request->point->number, error);
	}
}

static void review_copy(struct request *request, const struct copy *copy, size_t first)
{
	struct survey *survey = request->survey;
	enum point_kind kind = request->point->kind;

	if (survey->positions->len == first)
		return;
	if (copy->folding)
		folding_review(survey, copy, first, kind != POINT_LINE && kind != POINT_OFFSET);
	if (!copy->is_wrapper && copy_is_in_wrapper(copy) &&
	    strcmp(request->name, copy->function) == 0)
		survey_note(
			survey,
			"%s is a wrapper that the compiler made, and other calls pass it by; to "
			"see them all, probe the function that it wraps",
			copy->function);
}

static void try_copy(struct request *request, const struct copy *copy)
{
	struct survey *survey = request->survey;
	unsigned positions = survey->positions->len;
	unsigned notes = survey->notes->len;
	g_autoptr(GError) error = NULL;

	if (add_copy(request, copy, &error) &&
	    (!copy->is_inlined || copy->is_continuation ||
	     positions_in_thunks(survey, copy, positions, &error))) {
		review_copy(request, copy, positions);
		return;
	}
	g_array_set_size(survey->positions, positions);
	g_ptr_array_set_size(survey->notes, (int)notes);
	if (request->refusals++ < MOST_NOTES)
		survey_note(survey, "left out: %s", error->message);
	if (!request->first_refusal)
		request->first_refusal = g_steal_pointer(&error);
}

static void try_copies(struct request *request)
{
	for (size_t i = 0; i < request->copies->len; i++)
		try_copy(request, copies_get(request->copies, i));
	if (request->survey->positions->len || request->refusals || request->slack ||
	    request->point->kind != POINT_LINE || !request->point->relative)
		return;

	/* People count without the source in front of them, and may land on a blank line. */
	request->slack = 1;
	survey_note(request->survey, "line +%" PRIu64 " has no code, so the next line is probed",
		    request->point->number);
	try_copies(request);
}

static size_t count_inlined(GArray *copies)
{
	size_t count = 0;

	for (size_t i = 0; i < copies->len; i++)
		count += copies_get(copies, i)->is_inlined &&
			 !copies_get(copies, i)->is_continuation;
	return count;
}

static bool check_one_address(GArray *copies, const char *name, GError **error)
{
	const struct copy *last = NULL;
	size_t count = 0;

	for (size_t i = 0; i < copies->len; i++) {
		if (takes_offset(copies_get(copies, i))) {
			last = copies_get(copies, i);
			count++;
		}
	}
	return count <= 1 ||
	       refuse(error, EINVAL,
		      "%s is at %zu addresses and an offset counts from one; choose it by its raw "
		      "name or its address, as in %s@0x%" PRIx64,
		      name, count, last->function, last->address);
}

static bool check_one_file(GArray *copies, const char *name, GError **error)
{
	const char *first = NULL;
	Dwarf_Die die;

	for (size_t i = 0; i < copies->len; i++) {
		const char *file = copy_die(copies_get(copies, i), &die) ? die_file(&die) : NULL;

		if (first && file && !same_source_file(first, file) && *name != '@') {
			g_autofree char *base = g_path_get_basename(file);

			return refuse(error, EINVAL,
				      "%s is in both %s and %s, and a line is of one file; choose "
				      "it, as in %s@%s",
				      name, first, file, copies_get(copies, i)->function, base);
		}
		first = first ?: file;
	}
	if (first)
		return true;

	g_autofree char *purpose = g_strdup_printf("a line of %s", name);
	return image_refuse_without_dwarf(copies_get(copies, 0)->image, purpose, error);
}

static int compare_lines(const void *first, const void *second)
{
	unsigned a = *(const unsigned *)first;
	unsigned b = *(const unsigned *)second;

	return (a > b) - (a < b);
}

static void add_accepted_lines(struct survey *survey, const struct copy *copy, GHashTable *accepted)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(unsigned));

	lines_of_copy(survey, copy, lines);
	for (size_t i = 0; i < lines->len; i++) {
		unsigned line = g_array_index(lines, unsigned, i);

		g_array_set_size(survey->positions, 0);
		if (!g_hash_table_contains(accepted, GUINT_TO_POINTER(line)) &&
		    positions_of_line(survey, copy, line, NULL) && survey->positions->len)
			g_hash_table_add(accepted, GUINT_TO_POINTER(line));
	}
}

/* Looking at every copy of a much inlined function would take minutes. */
static bool check_size(GArray *copies, const char *name, size_t sites, GError **error)
{
	unsigned limit = copies_get(copies, 0)->image->context->options.max_sites;

	return sites <= limit ||
	       refuse(error, ENOSPC,
		      "%s needs %zu or more sites and the limit is %u; narrow the name, by a "
		      "longer pattern or with @FILE, or mount with a larger -o max_sites=",
		      name, sites, limit);
}

GArray *survey_lines(GArray *copies, const char *name, GError **error)
{
	if (!check_size(copies, name, copies->len, error) || !check_one_file(copies, name, error))
		return NULL;

	g_autoptr(GHashTable) accepted = g_hash_table_new(NULL, NULL);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(unsigned));
	owned(survey) survey = survey_new();
	GHashTableIter each;
	void *key;

	for (size_t i = 0; i < copies->len; i++)
		if (!copies_get(copies, i)->is_unresolved)
			add_accepted_lines(survey, copies_get(copies, i), accepted);
	for (g_hash_table_iter_init(&each, accepted); g_hash_table_iter_next(&each, &key, NULL);)
		g_array_append_val(lines, (unsigned){GPOINTER_TO_UINT(key)});
	g_array_sort(lines, compare_lines);
	return lines;
}

static bool refuse_line(const struct request *request, GError **error)
{
	g_autoptr(GArray) lines = survey_lines(request->copies, request->name, error);
	const struct point *point = request->point;
	unsigned base = 0;
	Dwarf_Die die;

	if (!lines)
		return false;
	if (!lines->len)
		return refuse(error, ERANGE, "no line of %s can be probed; try its entry",
			      request->name);
	for (size_t i = 0; point->relative && !base && i < request->copies->len; i++)
		if (copy_die(copies_get(request->copies, i), &die))
			base = die_line(&die);

	const unsigned *all = &g_array_index(lines, unsigned, 0);
	const char *sign = point->relative ? "+" : "";
	g_autoptr(GString) nearest = g_string_new(NULL);
	size_t after = 0;

	while (after < lines->len && all[after] - base < point->number)
		after++;
	for (size_t i = after ? after - 1 : 0; i <= after && i < lines->len; i++)
		g_string_append_printf(nearest, "%s%s%u", nearest->len ? " or " : "", sign,
				       all[i] - base);
	return refuse(error, ERANGE,
		      "no statement of %s (lines %u to %u) starts at line %s%" PRIu64
		      "; the nearest is %s, and its lines file lists them all",
		      request->name, all[0], all[lines->len - 1], sign, point->number,
		      nearest->str);
}

static bool refuse_all(const struct request *request, GError **error)
{
	const struct copy *first = copies_get(request->copies, 0);
	const GError *refusal = request->first_refusal;

	if (!refusal && request->point->kind == POINT_LINE)
		return refuse_line(request, error);
	if (!refusal)
		return refuse(error, EOPNOTSUPP,
			      "%s exists only inlined, so it has no return and no address of its "
			      "own; probe its entry or a line, or the function around it (%s)",
			      request->name, first->holder.name);
	if (strstr(refusal->message, "; "))
		return refuse(error, refusal->code, "%s", refusal->message);

	g_autofree char *remedy =
		first->holder.obstacle && !first->is_inlined
			? copy_alternatives(first)
			: g_strdup("probe another point or function; its info file "
				   "says which are possible");
	return refuse(error, refusal->code, "%s%s; %s", refusal->message,
		      request->refusals > 1 ? ", and no other copy will do" : "", remedy);
}

static size_t least_sites(GArray *copies, const struct point *point)
{
	size_t sites = 0;

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (!copy->holder.obstacle && !copy->is_continuation && !copy->is_forwarder &&
		    (!copy->is_inlined || point->kind == POINT_ENTRY || point->kind == POINT_LINE))
			sites += point->kind == POINT_CALL ? 2 : 1;
	}
	return sites;
}

struct survey *survey_point(GArray *copies, const char *name, const struct point *point,
			    GError **error)
{
	owned(survey) survey = survey_new();
	struct request request = {copies, name, point, .survey = survey};

	if ((point->kind == POINT_OFFSET && !check_one_address(copies, name, error)) ||
	    !check_size(copies, name, least_sites(copies, point), error) ||
	    (point->kind == POINT_LINE && !check_one_file(copies, name, error)))
		return NULL;
	try_copies(&request);

	bool found = survey->positions->len
			     ? check_size(copies, name, survey->positions->len, error)
			     : refuse_all(&request, error);
	g_clear_error(&request.first_refusal);
	if (request.refusals > MOST_NOTES)
		survey_note(survey, "left out: %u more copies", request.refusals - MOST_NOTES);

	size_t inlined = count_inlined(copies);
	if (inlined && (point->kind == POINT_RETURN || point->kind == POINT_CALL))
		survey_note(survey, "cannot see %zu inlined %s", inlined,
			    inlined == 1 ? "copy" : "copies");
	if (inlined && point->kind == POINT_ENTRY)
		survey_note(survey,
			    "%zu inlined %s counted only as exactly as the compiler recorded; for "
			    "a helper of a few instructions, probe its caller",
			    inlined, inlined == 1 ? "copy is" : "copies are");
	return found ? g_steal_pointer(&survey) : NULL;
}
