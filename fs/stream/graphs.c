#include "fs/stream/graphs.h"

#include <inttypes.h>

/* Of all that are open. Beyond it, the oldest end early. */
#define MOST_HELD_BYTES (64 << 20)

/*
 * A tail-called function's return can be recorded after its caller's, and the thread be held up in
 * between. It is waited for this long, since a few such returns cannot be seen at all.
 */
#define TAIL_CALL_GRACE_NS 500000000

struct graph {
	struct graph_thread thread;
	GList link;	 /* in `open` or `due` */
	GArray *calls;	 /* struct graph_call */
	GArray *unended; /* unsigned: indices into that, ascending */
	size_t bytes;
	uint64_t counted;  /* the calls that the kernel has seen begin; 0 if it has lost count */
	uint64_t due_at;   /* when it ends at the latest; 0 while it is in `open` */
	const char *cause; /* of an early end, or NULL */
};

struct graphs {
	GHashTable *by_thread; /* struct graph */
	GQueue open;	       /* the oldest first */
	GQueue due;
	GQueue trees;
	size_t bytes;
	uint64_t lost_until;
};

static guint hash_thread(const void *key)
{
	const struct graph_thread *thread = key;

	return g_int64_hash(&thread->id) ^ thread->process << 8;
}

static gboolean is_same_thread(const void *first, const void *second)
{
	const struct graph_thread *a = first, *b = second;

	return a->id == b->id && a->process == b->process;
}

static struct graph_call *call_at(const struct graph *graph, unsigned index)
{
	return &g_array_index(graph->calls, struct graph_call, index);
}

static struct graph_call *unended_at(const struct graph *graph, unsigned index)
{
	return call_at(graph, g_array_index(graph->unended, unsigned, index));
}

static void graph_free(struct graph *graph)
{
	for (unsigned i = 0; i < graph->calls->len; i++)
		g_free(call_at(graph, i)->event);
	g_array_unref(graph->calls);
	g_array_unref(graph->unended);
	g_free(graph);
}

struct graphs *graphs_new(void)
{
	struct graphs *graphs = g_new0(struct graphs, 1);

	graphs->by_thread = g_hash_table_new_full(hash_thread, is_same_thread, NULL,
						  (GDestroyNotify)graph_free);
	return graphs;
}

void graphs_free(struct graphs *graphs)
{
	g_hash_table_unref(graphs->by_thread);
	g_queue_clear_full(&graphs->trees, (GDestroyNotify)call_tree_free);
	g_free(graphs);
}

static void drop(struct graphs *graphs, struct graph *graph)
{
	graphs->bytes -= graph->bytes;
	g_queue_unlink(graph->due_at ? &graphs->due : &graphs->open, &graph->link);
	g_hash_table_remove(graphs->by_thread, &graph->thread);
}

static void finish(struct graphs *graphs, struct graph *graph)
{
	uint64_t sent = MIN(graph->counted, MOST_GRAPH_CALLS);
	bool has_gap = graph->calls->len < sent ||
		       (graph->unended->len && graphs->lost_until >= call_at(graph, 0)->begun);
	bool is_unended = event_is_unended(call_at(graph, 0)->event);
	unsigned first = graphs->trees.length;

	call_trees_build(graph->calls, &graphs->trees);

	struct call_tree *tree = g_queue_peek_nth(&graphs->trees, first);
	if (graph->counted > sent)
		call_tree_note_cut(tree, "it has the first %d of %" PRIu64 " calls",
				   MOST_GRAPH_CALLS, graph->counted);
	else if (is_unended && sent == MOST_GRAPH_CALLS)
		call_tree_note_cut(tree, "it has at most the first %d calls", MOST_GRAPH_CALLS);
	if (has_gap)
		call_tree_note_cut(tree, "records were lost, so it lacks calls or their returns");
	if (!graph->counted)
		call_tree_note_cut(tree, "its thread was lost track of, so it may lack calls");
	if (graph->cause && is_unended)
		call_tree_note_cut(tree, "%s", graph->cause);
	drop(graphs, graph);
}

static void make_due(struct graphs *graphs, struct graph *graph, uint64_t time)
{
	g_queue_unlink(graph->due_at ? &graphs->due : &graphs->open, &graph->link);
	g_queue_push_tail_link(&graphs->due, &graph->link);
	graph->due_at = time;
}

static struct graph *graph_new(struct graphs *graphs, const struct graph_thread *thread)
{
	struct graph *graph = g_new(struct graph, 1);

	*graph = (struct graph){
		.thread = *thread,
		.link.data = graph,
		.calls = g_array_new(FALSE, FALSE, sizeof(struct graph_call)),
		.unended = g_array_new(FALSE, FALSE, sizeof(unsigned)),
	};
	g_hash_table_insert(graphs->by_thread, &graph->thread, graph);
	g_queue_push_tail_link(&graphs->open, &graph->link);
	return graph;
}

static struct event *hold(struct graphs *graphs, struct graph *graph, const struct event *event)
{
	graph->bytes += event->size + sizeof(struct graph_call);
	graphs->bytes += event->size + sizeof(struct graph_call);
	return g_memdup2(event, event->size);
}

static const struct site *site_of_beginning(const struct event *event)
{
	return (event->begin ?: event->site)->site;
}

static void add_call(struct graphs *graphs, struct graph *graph, const struct record *record,
		     const struct event *event)
{
	struct graph_call call = {hold(graphs, graph, event), site_of_beginning(event),
				  event->time - event->duration, record->graph.frame,
				  record->graph.caller};

	if (event_is_unended(event))
		g_array_append_val(graph->unended, graph->calls->len);
	g_array_append_val(graph->calls, call);
	graph->counted = record->graph.calls;
}

/* NULL if its beginning is not there. */
static const struct graph_call *end_call(struct graphs *graphs, struct graph *graph,
					 const struct event *event)
{
	uint64_t begun = event->time - event->duration;

	for (unsigned i = graph->unended->len; i-- && unended_at(graph, i)->begun >= begun;) {
		struct graph_call *call = unended_at(graph, i);

		if (call->begun == begun && call->site == site_of_beginning(event)) {
			g_free(call->event);
			call->event = hold(graphs, graph, event);
			g_array_remove_index(graph->unended, i);
			return call;
		}
	}
	return NULL;
}

static bool awaits_tail_call(const struct graph *graph)
{
	for (unsigned i = 0; i < graph->unended->len; i++)
		if (unended_at(graph, i)->frame == call_at(graph, 0)->frame)
			return true;
	return false;
}

bool graph_hit_ends_tree(const struct record *record, const struct event *event)
{
	return event->site->site->graph == GRAPH_ROOT && !event_is_unended(event) &&
	       record->graph.begun == event->time - event->duration;
}

static void take_beginning(struct graphs *graphs, struct graph *graph, const struct record *record,
			   const struct event *event, bool is_wanted)
{
	if (graph && call_at(graph, 0)->begun == record->graph.begun && record->graph.calls > 1) {
		add_call(graphs, graph, record, event);
		return;
	}
	if (graph)
		(is_wanted || graph->due_at ? finish : drop)(graphs, graph);
	if (record->graph.calls > 1)
		return;
	graph = graph_new(graphs, &record->graph.thread);
	add_call(graphs, graph, record, event);
	if (!graph->unended->len)
		(is_wanted ? finish : drop)(graphs, graph);
}

/* Its beginning was lost, or its tree has been given up; but the call itself is all there. */
static void take_lone_end(struct graphs *graphs, const struct record *record,
			  const struct event *event)
{
	struct graph *graph = graph_new(graphs, &(struct graph_thread){0});

	add_call(graphs, graph, record, event);
	if (!graph_hit_ends_tree(record, event))
		graph->counted = 0;
	finish(graphs, graph);
}

static void take_end(struct graphs *graphs, struct graph *graph, const struct record *record,
		     const struct event *event, bool is_wanted)
{
	const struct graph_call *call = graph ? end_call(graphs, graph, event) : NULL;
	bool is_nested = record->graph.begun && record->graph.begun < event->time - event->duration;

	if (!call) {
		if (event->site->site->graph == GRAPH_ROOT && !is_nested && is_wanted)
			take_lone_end(graphs, record, event);
		return;
	}
	if (call == call_at(graph, 0)) {
		if (!is_wanted) {
			drop(graphs, graph);
			return;
		}
		graph->counted = graph_hit_ends_tree(record, event) ? record->graph.calls : 0;
		make_due(graphs, graph, event->time + TAIL_CALL_GRACE_NS);
	}
	if (!event_is_unended(call_at(graph, 0)->event) && !awaits_tail_call(graph))
		finish(graphs, graph);
}

void graphs_add(struct graphs *graphs, const struct record *record, const struct event *event,
		bool is_wanted)
{
	struct graph *graph = g_hash_table_lookup(graphs->by_thread, &record->graph.thread);

	(event->begin ? take_end : take_beginning)(graphs, graph, record, event, is_wanted);
	while (graphs->bytes > MOST_HELD_BYTES && (graph = g_queue_peek_head(&graphs->open))) {
		graph->cause = "there was no room to wait for its return";
		finish(graphs, graph);
	}
}

void graphs_note_loss(struct graphs *graphs, uint64_t until)
{
	graphs->lost_until = MAX(graphs->lost_until, until);
}

/* A goroutine outlives its thread. */
static bool has_exited(const struct graph *graph, const struct capture *capture)
{
	const struct graph_call *outermost = call_at(graph, 0);
	const struct event *event = outermost->event;

	return capture_thread_has_exited(capture,
					 outermost->site->thread ? event->pid : event->tid);
}

bool graphs_find_exits(struct graphs *graphs, const struct capture *capture)
{
	uint64_t now = record_clock();

	for (GList *link = graphs->due.head; link; link = link->next)
		if (has_exited(link->data, capture))
			((struct graph *)link->data)->due_at = now;
	for (GList *link = graphs->open.head, *next; link; link = next) {
		next = link->next;
		if (has_exited(link->data, capture))
			make_due(graphs, link->data, now);
	}
	return graphs->due.length;
}

void graphs_settle(struct graphs *graphs, uint64_t horizon)
{
	for (GList *link = graphs->due.head, *next; link; link = next) {
		next = link->next;
		if (((const struct graph *)link->data)->due_at <= horizon)
			finish(graphs, link->data);
	}
}

void graphs_give_up(struct graphs *graphs, uint64_t time)
{
	for (struct graph *graph;
	     (graph = g_queue_peek_head(&graphs->open)) && call_at(graph, 0)->begun < time;) {
		graph->cause = "it had not returned when the probe was changed or removed";
		finish(graphs, graph);
	}
}

struct call_tree *graphs_take_tree(struct graphs *graphs)
{
	return g_queue_pop_head(&graphs->trees);
}
