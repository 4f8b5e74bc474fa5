/*
 * Direct callees are found level by level, so that the nearest remain if there are too many.
 *
 * Code does not say where a pointer leads. But the kernel names the implementations of an operation
 * after it, as in tcp_setsockopt and ext4_mkdir. So where the operation goes on through a pointer,
 * those are probed too, and a greater depth than the default goes on into them. A wrong guess costs
 * two sites, and cannot show in a tree.
 */
#include "resolver/site/calls/followed.h"

#include "resolver/site/calls/callees.h"
#include "resolver/site/calls/unfollowed.h"

#include <fnmatch.h>
#include <string.h>

#define MOST_DIRECT_CALLEES 1000
#define MOST_IMPLEMENTATIONS 100
#define MOST_NAMES_IN_NOTE 200
#define SHORTEST_OPERATION 4

struct follow_search {
	struct followed *followed;
	const struct follow_words *follow;
	GPtrArray *images;
	GHashTable *seen;	    /* struct symbol: the first alias of each */
	GHashTable *scans;	    /* struct call_scan, by image */
	GArray *queue;		    /* struct followed_function: those whose callees count */
	GPtrArray *pointer_callers; /* char */
	unsigned done;		    /* how many of those have had their turn */
	unsigned direct_callees;
};

void followed_free(struct followed *followed)
{
	g_array_unref(followed->functions);
	g_ptr_array_unref(followed->notes);
	g_hash_table_unref(followed->left_out);
	g_free(followed);
}

void followed_leave_out(struct followed *followed, const char *reason, const char *name)
{
	GPtrArray *names = g_hash_table_lookup(followed->left_out, reason);

	if (!names) {
		names = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(followed->left_out, g_strdup(reason), names);
	}
	g_ptr_array_add(names, g_strdup(name));
}

static int compare_names(const void *first, const void *second)
{
	return strcmp(*(char *const *)first, *(char *const *)second);
}

static char *list_names(const char *opening, GPtrArray *names)
{
	GString *text = g_string_new(opening);
	unsigned count = 0;

	g_ptr_array_sort(names, compare_names);
	for (unsigned i = 0; i < names->len; i++)
		if ((!i || strcmp(names->pdata[i], names->pdata[i - 1]) != 0) &&
		    count++ < MOST_NAMES_IN_NOTE)
			g_string_append_printf(text, " %s", (char *)names->pdata[i]);
	if (count > MOST_NAMES_IN_NOTE)
		g_string_append_printf(text, " and %u more", count - MOST_NAMES_IN_NOTE);
	return g_string_free(text, FALSE);
}

void followed_describe(const struct followed *followed, GPtrArray *notes)
{
	guint count;
	g_autofree char **reasons =
		(char **)g_hash_table_get_keys_as_array(followed->left_out, &count);

	for (unsigned i = 0; i < followed->notes->len; i++)
		g_ptr_array_add(notes, g_strdup(followed->notes->pdata[i]));
	qsort(reasons, count, sizeof(*reasons), compare_names);
	for (unsigned i = 0; i < count; i++) {
		g_autofree char *opening = g_strdup_printf("left out, as %s:", reasons[i]);

		g_ptr_array_add(notes, list_names(opening, g_hash_table_lookup(followed->left_out,
									       reasons[i])));
	}
}

/* A name can hold a glob's characters, as Go's methods do. */
static bool means(const char *word, const char *name)
{
	return strcmp(word, name) == 0 || fnmatch(word, name, 0) == 0;
}

static bool any_means(const GPtrArray *words, const char *name)
{
	for (unsigned i = 0; i < words->len; i++)
		if (means(words->pdata[i], name))
			return true;
	return false;
}

static bool is_new(struct follow_search *search, const struct image *image,
		   const struct symbol *symbol)
{
	return g_hash_table_add(search->seen,
				symbols_first_alias(image->symbols, (struct symbol *)symbol));
}

/* Why neither it nor its callees are probed, or NULL. */
static const char *why_barred(const struct follow_search *search,
			      const struct followed_function *function)
{
	const struct symbol *symbol = function->symbol;

	if (any_means(search->follow->excluded, symbol->name))
		return "follow says so";
	if (symbol->obstacle == OBSTACLE_BLACKLIST)
		return "they are on the kprobe blacklist";
	if (symbol->is_indirect)
		return "they are IFUNCs, of which the loader picks an implementation";
	if (g_ptr_array_find_with_equal_func(search->follow->added, symbol->name, g_str_equal,
					     NULL))
		return NULL;
	return why_unfollowed(function->image, symbol);
}

/* False if its callees are of no interest either. */
static bool take(struct follow_search *search, struct followed_function function)
{
	const struct symbol *symbol = function.symbol;
	const char *reason = why_barred(search, &function);

	if (reason)
		followed_leave_out(search->followed, reason, symbol->name);
	else if (symbol->obstacle == OBSTACLE_NOTRACE)
		followed_leave_out(search->followed, "they are notrace", symbol->name);
	else if (symbol->obstacle != OBSTACLE_INIT && symbol->obstacle != OBSTACLE_LABEL)
		g_array_append_val(search->followed->functions, function);
	return !reason;
}

static void take_callee(struct follow_search *search, const struct callee *callee, unsigned depth)
{
	const struct symbol *symbol = callee->at.symbol;
	struct followed_function function = {callee->at.image, symbol, depth, false};

	if (!symbol) {
		g_autofree char *address =
			g_strdup_printf("0x%" G_GINT64_MODIFIER "x", callee->at.address);

		followed_leave_out(search->followed,
				   callee->at.image ? "they have no symbols"
						    : "they are in other files",
				   callee->name ?: address);
		return;
	}
	function.is_asked_for = any_means(search->follow->added, symbol->name);
	if (!is_new(search, function.image, symbol))
		return;
	if (!function.is_asked_for && search->direct_callees >= MOST_DIRECT_CALLEES) {
		followed_leave_out(
			search->followed,
			"a depth brings in only the nearest " G_STRINGIFY(MOST_DIRECT_CALLEES),
			symbol->name);
	} else if (take(search, function)) {
		search->direct_callees++;
		g_array_append_val(search->queue, function);
	}
}

static struct call_scan *scan_of(struct follow_search *search, struct image *image)
{
	if (!g_hash_table_contains(search->scans, image))
		g_hash_table_insert(search->scans, image, call_scan_new(image));
	return g_hash_table_lookup(search->scans, image);
}

/* Globs still work where the code cannot be read, so only a note says that. */
static void take_callees(struct follow_search *search, struct followed_function caller)
{
	g_autoptr(GError) problem = NULL;
	owned(callees) callees =
		callees_of_symbol(scan_of(search, caller.image), caller.symbol, &problem);

	if (!callees) {
		g_autofree char *reason = g_strconcat(problem->message, "; the callees of", NULL);

		followed_leave_out(search->followed, reason, caller.symbol->name);
		return;
	}
	if (callees->calls_pointers || (callees->jumps_indirectly && caller.image->in_kernel))
		g_ptr_array_add(search->pointer_callers, (char *)caller.symbol->name);
	for (unsigned i = 0; caller.depth < search->follow->depth && i < callees->list->len; i++)
		take_callee(search, &g_array_index(callees->list, struct callee, i),
			    caller.depth + 1);
}

static void begin_with(struct follow_search *search, GArray *copies)
{
	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);
		const struct symbol *symbol = symbols_at(copy->image->symbols, copy->address);
		struct followed_function own = {copy->image, symbol ?: &copy->symbol, 0, false};

		if (!copy->is_inlined && copy->symbol.obstacle != OBSTACLE_INIT &&
		    (!symbol || is_new(search, copy->image, symbol)))
			g_array_append_val(search->queue, own);
	}
}

/* Goes on through the queue, until it comes to a function of that depth. */
static void take_direct_callees(struct follow_search *search, unsigned depth)
{
	for (; search->follow->depth && search->done < search->queue->len; search->done++) {
		struct followed_function next =
			g_array_index(search->queue, struct followed_function, search->done);

		if (next.depth >= depth)
			return;
		take_callees(search, next);
	}
}

/* struct followed_function */
static GArray *find_matches(const struct follow_search *search, const char *word)
{
	GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct followed_function));

	for (unsigned i = 0; i < search->images->len; i++) {
		struct image *image = search->images->pdata[i];

		for (size_t j = 0; j < image->symbols->functions->len; j++) {
			struct followed_function match = {image, symbols_get(image->symbols, j), 0,
							  false};

			if (match.symbol->kind != SYMBOL_FRAGMENT &&
			    match.symbol->obstacle != OBSTACLE_LABEL &&
			    means(word, match.symbol->name))
				g_array_append_val(matches, match);
		}
	}
	return matches;
}

/* With a depth, their callees count too. */
static void take_matches(struct follow_search *search, const GArray *matches, unsigned depth)
{
	for (unsigned i = 0; i < matches->len; i++) {
		struct followed_function match =
			g_array_index(matches, struct followed_function, i);

		match.depth = depth;
		match.is_asked_for = any_means(search->follow->added, match.symbol->name);
		if (is_new(search, match.image, match.symbol) && take(search, match) && depth)
			g_array_append_val(search->queue, match);
	}
}

/* "mkdir" for do_mkdirat, and "rename" for do_renameat2. */
static char *operation_of(const char *function)
{
	const char *last_break = strrchr(function, '_');
	char *word = g_strdup(last_break ? last_break + 1 : function);
	size_t length = strlen(word);

	while (length && g_ascii_isdigit(word[length - 1]))
		word[--length] = '\0';
	if (g_str_has_suffix(word, "at") && !g_str_has_suffix(word, "stat"))
		word[length - strlen("at")] = '\0';
	return word;
}

static void take_implementations(struct follow_search *search, const char *function)
{
	g_autofree char *operation = operation_of(function);
	g_autofree char *glob = g_strconcat("*_", operation, NULL);
	bool goes_through_pointer = false;

	for (unsigned i = 0; i < search->pointer_callers->len; i++)
		goes_through_pointer |=
			strstr(search->pointer_callers->pdata[i], operation) != NULL;
	if (!goes_through_pointer || strlen(operation) < SHORTEST_OPERATION)
		return;

	g_autoptr(GArray) matches = find_matches(search, glob);
	if (matches->len > MOST_IMPLEMENTATIONS)
		return;
	take_matches(search, matches, DEFAULT_FOLLOW_DEPTH);
	g_ptr_array_add(
		search->followed->notes,
		g_strdup_printf("follows %s too, as the operation goes on through a pointer",
				glob));
}

static bool take_added(struct follow_search *search, GError **error)
{
	for (unsigned i = 0; i < search->follow->added->len; i++) {
		const char *word = search->follow->added->pdata[i];
		g_autoptr(GArray) matches = find_matches(search, word);

		if (!matches->len)
			return refuse(
				error, ENOENT,
				"follow: no function that has code of its own matches %s; list "
				"the folder of functions, and quote a glob so that the shell "
				"leaves it alone",
				word);
		take_matches(search, matches, 0);
	}
	return true;
}

static int compare_priorities(const void *first, const void *second)
{
	const struct followed_function *a = first, *b = second;

	return b->is_asked_for - a->is_asked_for;
}

struct followed *followed_find(GPtrArray *images, GArray *copies, const struct follow_words *follow,
			       GError **error)
{
	owned(followed) followed = g_new(struct followed, 1);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) scans =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)call_scan_free);
	g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(struct followed_function));
	g_autoptr(GPtrArray) pointer_callers = g_ptr_array_new();
	struct follow_search search = {
		followed, follow, images, seen, scans, queue, .pointer_callers = pointer_callers};

	*followed = (struct followed){
		g_array_new(FALSE, FALSE, sizeof(struct followed_function)),
		g_ptr_array_new_with_free_func(g_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_ptr_array_unref),
	};
	begin_with(&search, copies);
	take_direct_callees(&search, DEFAULT_FOLLOW_DEPTH);
	if (copies_get(copies, 0)->image->in_kernel)
		take_implementations(&search, copies_get(copies, 0)->function);
	take_direct_callees(&search, G_MAXUINT);
	if (!take_added(&search, error))
		return NULL;
	g_array_sort(followed->functions, compare_priorities);
	if (pointer_callers->len)
		g_ptr_array_add(followed->notes,
				list_names("what these call through pointers is seen only if it is "
					   "followed anyway; add globs to follow:",
					   pointer_callers));
	return g_steal_pointer(&followed);
}
