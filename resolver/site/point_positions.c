/*
 * A point means something different in each copy of a function: an inlined copy has an entry but no
 * return, a .cold fragment has lines but no entry, and a forwarder has neither. This decides which
 * copies take part, and has position/ find the addresses in each.
 *
 * A copy that cannot be probed is left out with a note, so that one bad match does not spoil a
 * glob. Only if none is left is the point refused, with a remedy.
 */
#include "resolver/site/point_positions.h"

#include "resolver/site/alternatives.h"
#include "resolver/site/copy/forwarding.h"
#include "resolver/site/copy/wrappers.h"
#include "resolver/site/folding/twins.h"
#include "resolver/site/position/entry.h"
#include "resolver/site/position/folded.h"
#include "resolver/site/position/inlined_in_thunks.h"
#include "resolver/site/position/lines.h"
#include "resolver/site/position/offset.h"
#include "resolver/site/position/returns.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/go/table.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#define MOST_NOTES 200

struct point_query {
	GArray *copies;
	const char *name;
	const struct point *point;
	struct position_set *set;
	GError *first_refusal;
	unsigned refusals;
	unsigned slack; /* added to line/+N */
};

static bool has_out_of_line(const struct point_query *query, const struct copy *part)
{
	for (size_t i = 0; i < query->copies->len; i++) {
		const struct copy *copy = copies_get(query->copies, i);

		if (!copy->is_inlined && !copy->is_continuation &&
		    strcmp(copy->function, part->function) == 0)
			return true;
	}
	return false;
}

static void set_roles(struct position_set *set, size_t first, enum site_role role)
{
	for (size_t i = first; i < set->positions->len; i++) {
		struct position *position = &g_array_index(set->positions, struct position, i);

		if (position->role == SITE_HIT)
			position->role = role;
	}
}

/* The kernel would run two probes on one instruction in an order of its own. */
static void join_halves(struct position_set *set, size_t first)
{
	struct position *begin = &g_array_index(set->positions, struct position, first);

	for (size_t i = first + 1; i < set->positions->len; i++) {
		const struct position *end = &g_array_index(set->positions, struct position, i);

		if (end->address == begin->address && end->pc_kind == PC_RETURNING &&
		    end->insn.transfer != TRANSFER_RETURN_IF) {
			begin->role = SITE_CALL_WHOLE;
			g_array_set_size(set->positions, first + 1);
		}
	}
}

static bool add_call(struct position_set *set, const struct copy *copy, GError **error)
{
	size_t first = set->positions->len;

	if (!positions_of_entry(set, copy, error))
		return false;
	set_roles(set, first, SITE_CALL_BEGIN);
	if (!positions_of_return(set, copy, error))
		return false;
	set_roles(set, first, SITE_CALL_END);
	join_halves(set, first);
	return true;
}

static bool add_line(struct point_query *query, const struct copy *copy, GError **error)
{
	uint64_t line = query->point->number;
	Dwarf_Die die;

	if (copy->is_wrapper && !copy->lacks_lines)
		position_set_note(
			query->set,
			"cannot see the line in %s, a wrapper that holds a copy of %s with no "
			"record of its lines",
			copy->symbol.raw, copy->function);
	if (line > G_MAXINT || !copy_die(copy, &die))
		return true;

	unsigned first = copy_first_line(copy);
	if (query->point->relative && !first && die_is_by_go(&die))
		return refuse(
			error, ENODATA,
			"Go before 1.20 does not record at which line %s begins, since it has no "
			"copy with a "
			"stack frame; give the line's number in the file, as its lines file does",
			copy->function);
	if (query->point->relative)
		line += first + query->slack;
	return line < first || positions_of_line(query->set, copy, line, error);
}

/* An offset counts from the function's own code. */
static bool takes_offset(const struct copy *copy)
{
	return !copy->is_inlined && !copy->is_continuation && !copy->is_wrapper &&
	       !(copy->folding && copy->folding->is_second);
}

static bool add_copy(struct point_query *query, const struct copy *copy, GError **error)
{
	struct position_set *set = query->set;
	bool is_part = copy->is_continuation && copy->symbol.kind == SYMBOL_PART;

	if (copy->is_unresolved)
		return refuse(
			error, EPERM,
			"%s is an IFUNC, and the implementations that it chooses among were not "
			"found in its code",
			copy->function);
	if (copy->is_forwarder && query->point->kind != POINT_OFFSET)
		return true;
	switch (query->point->kind) {
	case POINT_ENTRY:
		if (is_part && !copy->instance)
			return positions_of_part(set, copy, error);
		return copy->is_continuation ||
		       (copy->is_inlined && inlined_forwards(&set->cache, query->copies, copy)) ||
		       positions_of_entry(set, copy, error);
	case POINT_RETURN:
	case POINT_CALL:
		if (copy->is_inlined ||
		    (copy->is_continuation && (!is_part || has_out_of_line(query, copy))))
			return true;
		return (query->point->kind == POINT_CALL ? add_call
							 : positions_of_return)(set, copy, error);
	case POINT_LINE:
		return add_line(query, copy, error);
	default:
		return !takes_offset(copy) ||
		       positions_of_offset(set, copy, query->point->number, error);
	}
}

static bool is_from_go_table(const struct copy *copy)
{
	Dwarf_Die die;

	return copy_die(copy, &die) && die_is_from_go_table(&die);
}

/* Without DWARF there are only arg1, arg2..., which are the registers of Go's convention. */
static void note_go_arguments(struct position_set *set, const struct copy *copy)
{
	Dwarf_Die die;

	if (copy->is_wrapper)
		position_set_note(set,
				  "in %s, a wrapper that holds a copy of %s, arg1, arg2... are the "
				  "wrapper's own, which has another receiver",
				  copy->symbol.raw, copy->function);
	else if (copy_die(copy, &die) && g_str_has_suffix(die_file(&die) ?: "", ".s"))
		position_set_note(set,
				  "%s is assembly, which mostly has its arguments on the stack and "
				  "not in arg1, arg2...",
				  copy->function);
}

static void review_copy(struct point_query *query, const struct copy *copy, size_t first)
{
	struct position_set *set = query->set;
	enum point_kind kind = query->point->kind;

	if (set->positions->len == first)
		return;
	if (copy->folding)
		positions_leave_out_twins(set, copy, first,
					  kind != POINT_LINE && kind != POINT_OFFSET);
	if (!copy->is_wrapper && copy_is_in_wrapper(copy) &&
	    strcmp(query->name, copy->function) == 0)
		position_set_note(
			set,
			"%s is a wrapper that the compiler made, and other calls pass it by; to "
			"see them all, probe the function that it wraps",
			copy->function);
	if ((kind == POINT_ENTRY || kind == POINT_CALL) && is_from_go_table(copy))
		note_go_arguments(set, copy);
}

static void try_copy(struct point_query *query, const struct copy *copy)
{
	struct position_set *set = query->set;
	unsigned positions = set->positions->len;
	unsigned notes = set->notes->len;
	g_autoptr(GError) error = NULL;

	if (add_copy(query, copy, &error) && (!copy->is_inlined || copy->is_continuation ||
					      positions_in_thunks(set, copy, positions, &error))) {
		review_copy(query, copy, positions);
		return;
	}
	g_array_set_size(set->positions, positions);
	g_ptr_array_set_size(set->notes, (int)notes);
	if (query->refusals++ < MOST_NOTES)
		position_set_note(set, "left out: %s", error->message);
	if (!query->first_refusal)
		query->first_refusal = g_steal_pointer(&error);
}

static void try_copies(struct point_query *query)
{
	for (size_t i = 0; i < query->copies->len; i++) {
		progress_set(copies_get(query->copies, i)->image->options->progress, STAGE_FINDING,
			     i, query->copies->len);
		try_copy(query, copies_get(query->copies, i));
	}
	if (query->set->positions->len || query->refusals || query->slack ||
	    query->point->kind != POINT_LINE || !query->point->relative)
		return;

	/* People count without the source in front of them, and may land on a blank line. */
	query->slack = 1;
	position_set_note(query->set, "line +%" PRIu64 " has no code, so the next line is probed",
			  query->point->number);
	try_copies(query);
}

/*
 * Go marks a statement on one of its instructions, so a statement that needs none in some copy, as
 * a `return` often does once it is inlined, leaves no trace there. Nor does one that cannot run.
 */
static void note_go_copies_without_line(const struct point_query *query)
{
	g_autoptr(GHashTable) probed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	const struct copy *example = NULL;
	size_t count = 0;

	for (size_t i = 0; i < query->set->positions->len; i++) {
		const struct copy *copy =
			g_array_index(query->set->positions, struct position, i).copy;

		g_hash_table_add(probed, (void *)copy);
		g_hash_table_add(functions, (void *)copy->function);
	}
	for (size_t i = 0; i < query->copies->len; i++) {
		const struct copy *copy = copies_get(query->copies, i);

		if (copy->symbol.is_go && !copy->is_forwarder && !copy_is_in_wrapper(copy) &&
		    !g_hash_table_contains(probed, copy) &&
		    g_hash_table_contains(functions, copy->function) && !count++)
			example = copy;
	}
	if (!example)
		return;

	g_autofree char *where = copy_describe(example, example->address);
	position_set_note(
		query->set,
		"may miss runs of the line: it has no site in %zu %s (%s%s), where it "
		"cannot run or Go left no mark of it; try the line before or after, or build "
		"with -gcflags='all=-N -l'",
		count, count == 1 ? "copy" : "copies", where, count == 1 ? "" : "; ...");
}

/* DWARF has no instance for an inlined call that left no instruction, so none can be named. */
static void note_go_inlining(struct position_set *set)
{
	Dwarf_Die die;

	for (size_t i = 0; i < set->positions->len; i++) {
		const struct copy *copy = g_array_index(set->positions, struct position, i).copy;

		if (copy->symbol.is_go && copy_die(copy, &die) && die_number(&die, DW_AT_inline)) {
			position_set_note(
				set,
				"Go inlined %s, and keeps no record of a call that left no "
				"code of its own; to be sure of every run, build with "
				"-gcflags=all=-l",
				copy->function);
			return;
		}
	}
}

static void note_inferred_statements(struct position_set *set)
{
	if (set->positions->len &&
	    is_from_go_table(g_array_index(set->positions, struct position, 0).copy))
		position_set_note(
			set,
			"may miscount the line: Go's function table does not say where a "
			"statement starts, so that is inferred from the instructions; for Go's "
			"own marks, build without -s and -w");
}

/* Linked with -w alone, Go 1.18 to 1.20 name an instance in full only in the symbol table. */
static void note_elided_instance(const struct point_query *query)
{
	const struct copy *copy = copies_get(query->copies, 0);
	Dwarf_Die die;

	if (strcmp(query->name, copy->function) == 0 && copy_die(copy, &die) &&
	    die_is_from_go_table(&die) && die_number(&die, DW_AT_inline) &&
	    strstr(dwarf_diename(&die) ?: "", GO_ELIDED_TYPES) &&
	    !strstr(copy->function, GO_ELIDED_TYPES))
		position_set_note(
			query->set,
			"cannot see inlined copies: Go's function table does not say which "
			"instance they are of; leave out the type arguments to probe all");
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

static void add_accepted_lines(struct position_set *set, const struct copy *copy,
			       GHashTable *accepted)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(unsigned));

	lines_of_copy(set, copy, lines);
	for (size_t i = 0; i < lines->len; i++) {
		unsigned line = g_array_index(lines, unsigned, i);

		g_array_set_size(set->positions, 0);
		if (!g_hash_table_contains(accepted, GUINT_TO_POINTER(line)) &&
		    positions_of_line(set, copy, line, NULL) && set->positions->len)
			g_hash_table_add(accepted, GUINT_TO_POINTER(line));
	}
}

/* Looking at every copy of a much inlined function would take minutes. */
static bool check_size(GArray *copies, const char *name, size_t sites, GError **error)
{
	unsigned limit = copies_get(copies, 0)->image->options->max_sites;

	return sites <= limit ||
	       refuse(error, ENOSPC,
		      "%s needs %zu or more sites and the limit is %u; narrow the name, by a "
		      "longer pattern or with @FILE, or mount with a larger -o max_sites=",
		      name, sites, limit);
}

GArray *probeable_lines(GArray *copies, const char *name, GError **error)
{
	if (!check_size(copies, name, copies->len, error) || !check_one_file(copies, name, error))
		return NULL;

	g_autoptr(GHashTable) accepted = g_hash_table_new(NULL, NULL);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(unsigned));
	owned(position_set) set = position_set_new();
	GHashTableIter each;
	void *key;

	for (size_t i = 0; i < copies->len; i++)
		if (!copies_get(copies, i)->is_unresolved)
			add_accepted_lines(set, copies_get(copies, i), accepted);
	for (g_hash_table_iter_init(&each, accepted); g_hash_table_iter_next(&each, &key, NULL);)
		g_array_append_val(lines, (unsigned){GPOINTER_TO_UINT(key)});
	g_array_sort(lines, compare_lines);
	return lines;
}

static bool refuse_line(const struct point_query *query, GError **error)
{
	g_autoptr(GArray) lines = probeable_lines(query->copies, query->name, error);
	const struct point *point = query->point;
	unsigned base = 0;

	if (!lines)
		return false;
	if (!lines->len)
		return refuse(error, ERANGE, "no line of %s can be probed; try its entry",
			      query->name);
	for (size_t i = 0; point->relative && !base && i < query->copies->len; i++)
		base = copy_first_line(copies_get(query->copies, i));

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
		      query->name, all[0], all[lines->len - 1], sign, point->number, nearest->str);
}

static bool refuse_all(const struct point_query *query, GError **error)
{
	const struct copy *first = copies_get(query->copies, 0);
	const GError *refusal = query->first_refusal;

	if (!refusal && query->point->kind == POINT_LINE)
		return refuse_line(query, error);
	if (!refusal)
		return refuse(error, EOPNOTSUPP,
			      "%s exists only inlined, so it has no return and no address of its "
			      "own; probe its entry or a line, or the function around it (%s)",
			      query->name, first->symbol.name);
	if (strstr(refusal->message, "; "))
		return refuse(error, refusal->code, "%s", refusal->message);

	g_autofree char *remedy =
		first->symbol.obstacle && !first->is_inlined
			? copy_alternatives(first)
			: g_strdup("probe another point or function; its info file "
				   "says which are possible");
	return refuse(error, refusal->code, "%s%s; %s", refusal->message,
		      query->refusals > 1 ? ", and no other copy will do" : "", remedy);
}

static size_t least_sites(GArray *copies, const struct point *point)
{
	size_t sites = 0;

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (!copy->symbol.obstacle && !copy->is_continuation && !copy->is_forwarder &&
		    (!copy->is_inlined || point->kind == POINT_ENTRY || point->kind == POINT_LINE))
			sites += point->kind == POINT_CALL ? 2 : 1;
	}
	return sites;
}

struct position_set *point_positions(GArray *copies, const char *name, const struct point *point,
				     GError **error)
{
	owned(position_set) set = position_set_new();
	struct point_query query = {copies, name, point, .set = set};

	if ((point->kind == POINT_OFFSET && !check_one_address(copies, name, error)) ||
	    !check_size(copies, name, least_sites(copies, point), error) ||
	    (point->kind == POINT_LINE && !check_one_file(copies, name, error)))
		return NULL;
	try_copies(&query);

	bool found = set->positions->len ? check_size(copies, name, set->positions->len, error)
					 : refuse_all(&query, error);
	g_clear_error(&query.first_refusal);
	if (query.refusals > MOST_NOTES)
		position_set_note(set, "left out: %u more copies", query.refusals - MOST_NOTES);

	if (point->kind == POINT_LINE) {
		note_go_copies_without_line(&query);
		note_go_inlining(set);
		note_inferred_statements(set);
	}
	note_elided_instance(&query);

	size_t inlined = count_inlined(copies);
	if (inlined && (point->kind == POINT_RETURN || point->kind == POINT_CALL))
		position_set_note(set, "cannot see %zu inlined %s", inlined,
				  inlined == 1 ? "copy" : "copies");
	if (inlined && point->kind == POINT_ENTRY)
		position_set_note(
			set,
			"%zu inlined %s counted only as exactly as the compiler recorded; for "
			"a helper of a few instructions, probe its caller",
			inlined, inlined == 1 ? "copy is" : "copies are");
	return found ? g_steal_pointer(&set) : NULL;
}
