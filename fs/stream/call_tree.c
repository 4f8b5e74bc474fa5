/*
 * A call is beneath those that had begun and not ended. But one that was left by longjmp, an
 * exception or an exit has no end, and a deeper frame is no proof that it was still running: its
 * caller may have gone on to a function that is not followed. A return address in its code is. So
 * such a call counts as running until the last call that it made directly has ended.
 */
#include "fs/stream/call_tree.h"

#include "resolver/plan/follow.h"

struct nested_call {
	struct graph_call call;
	unsigned order;	   /* in which the beginnings came */
	uint64_t until;	   /* it was running before this time */
	uint64_t deadline; /* and not from this one on, as far as the calls around it tell */
	struct nested_call *direct_caller; /* or NULL */
};

struct tree_nesting {
	GQueue *trees;
	GPtrArray *open; /* struct nested_call, from the outermost on */
	unsigned too_deep;
};

static void call_tree_begin(GQueue *trees)
{
	struct call_tree *tree = g_new(struct call_tree, 1);

	*tree = (struct call_tree){g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)};
	g_queue_push_tail(trees, tree);
}

void call_tree_free(struct call_tree *tree)
{
	g_ptr_array_unref(tree->events);
	g_string_free(tree->cut, TRUE);
	g_free(tree);
}

void call_tree_note_cut(struct call_tree *tree, const char *format, ...)
{
	va_list arguments;

	g_string_append(tree->cut, tree->cut->len ? "; " : "the tree above was cut: ");
	va_start(arguments, format);
	g_string_append_vprintf(tree->cut, format, arguments);
	va_end(arguments);
}

static bool has_ended(const struct nested_call *nested)
{
	return !event_is_unended(nested->call.event);
}

static struct nested_call *innermost(const GPtrArray *open)
{
	return open->len ? open->pdata[open->len - 1] : NULL;
}

/* One hit can begin two calls, where a function starts with a call. */
static int compare_beginnings(const void *first, const void *second)
{
	const struct nested_call *a = first, *b = second;

	if (a->call.begun != b->call.begun)
		return a->call.begun < b->call.begun ? -1 : 1;
	if (a->call.frame != b->call.frame)
		return a->call.frame > b->call.frame ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

/* A call that is a function's last instruction returns to just after its code. */
static bool is_called_by(const struct graph_call *call, const struct graph_call *other)
{
	return call->caller &&
	       call->caller - 1 - site_code_start(other->site) < other->site->code_size;
}

static bool may_be_running(const struct nested_call *nested, const struct graph_call *later)
{
	return later->begun < nested->deadline &&
	       (has_ended(nested) || nested->call.frame > later->frame);
}

static void find_direct_callers(struct nested_call *all, unsigned count)
{
	g_autoptr(GPtrArray) open = g_ptr_array_new();

	for (struct nested_call *next = all; next < all + count; next++) {
		while (open->len && !may_be_running(innermost(open), &next->call))
			g_ptr_array_remove_index(open, open->len - 1);
		for (unsigned i = open->len; i-- && !next->direct_caller;) {
			struct nested_call *other = open->pdata[i];

			if (other->call.frame > next->call.frame &&
			    is_called_by(&next->call, &other->call))
				next->direct_caller = other;
		}
		next->deadline = open->len ? innermost(open)->deadline : UINT64_MAX;
		if (has_ended(next))
			next->deadline = MIN(next->deadline, next->until);
		g_ptr_array_add(open, next);
	}
}

static void prolong_unended(struct nested_call *all, unsigned count)
{
	find_direct_callers(all, count);
	while (count--) {
		const struct nested_call *callee = &all[count];
		struct nested_call *caller = callee->direct_caller;

		if (caller && !has_ended(caller))
			caller->until =
				MAX(caller->until, MAX(callee->until, callee->call.begun + 1));
	}
}

/* A tail call returns for both, though the callee's probe may be the later one to see that. */
static void end_together(const struct nested_call *outer, const struct nested_call *inner)
{
	struct event *event = outer->call.event;
	uint64_t time = inner->call.event->time;

	if (outer->call.frame == inner->call.frame && has_ended(outer) && time > event->time) {
		event->duration += time - event->time;
		event->time = time;
	}
}

static void close_innermost(struct tree_nesting *nesting)
{
	struct call_tree *tree = g_queue_peek_tail(nesting->trees);
	struct nested_call *nested =
		g_ptr_array_remove_index(nesting->open, nesting->open->len - 1);
	unsigned depth = nesting->open->len;

	if (depth)
		end_together(innermost(nesting->open), nested);
	if (depth > DEEPEST_IN_GRAPH) {
		nesting->too_deep++;
		g_free(nested->call.event);
		return;
	}
	nested->call.event->depth = depth;
	g_ptr_array_add(tree->events, nested->call.event);
	if (depth || !nesting->too_deep)
		return;
	call_tree_note_cut(tree, "it lacks %u %s deeper than %d", nesting->too_deep,
			   nesting->too_deep == 1 ? "call" : "calls", DEEPEST_IN_GRAPH);
	nesting->too_deep = 0;
}

/* Returns how many calls are not known to be in any tree. */
static unsigned nest(struct nested_call *all, unsigned count, GQueue *trees)
{
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	struct tree_nesting nesting = {trees, open, 0};
	unsigned strays = 0;

	for (struct nested_call *next = all; next < all + count; next++) {
		while (open->len && innermost(open)->until <= next->call.begun)
			close_innermost(&nesting);
		if (!open->len && next->call.site->graph != GRAPH_ROOT) {
			g_free(next->call.event);
			strays++;
			continue;
		}
		if (!open->len)
			call_tree_begin(trees);
		g_ptr_array_add(open, next);
	}
	while (open->len)
		close_innermost(&nesting);
	return strays;
}

void call_trees_build(GArray *calls, GQueue *trees)
{
	g_autofree struct nested_call *all = g_new(struct nested_call, calls->len);
	unsigned count = calls->len, first_tree = trees->length;
	bool all_have_ended = true;

	for (unsigned i = 0; i < count; i++) {
		const struct graph_call *call = &g_array_index(calls, struct graph_call, i);

		all[i] = (struct nested_call){*call, i, .until = call->event->time};
		all_have_ended &= has_ended(&all[i]);
	}
	g_array_set_size(calls, 0);
	qsort(all + 1, count - 1, sizeof(*all), compare_beginnings);
	if (!all_have_ended)
		prolong_unended(all, count);

	unsigned strays = nest(all, count, trees);
	if (strays)
		call_tree_note_cut(g_queue_peek_nth(trees, first_tree),
				   "it lacks %u later %s, by when it may have been left", strays,
				   strays == 1 ? "call" : "calls");
}
