/*
 * Whether a graph's calls are kept is known only when the outermost has returned. So each thread's
 * calls are held here until then, and come out as a tree.
 */
#pragma once

#include "fs/engine/engine.h"
#include "fs/stream/call_tree.h"

struct graphs *graphs_new(void);
void graphs_free(struct graphs *graphs);

/* These two take a RECORD_GRAPH and its event. */
bool graph_hit_ends_tree(const struct record *record, const struct event *event);

/* Copies the event. Unless `is_wanted`, a tree that it ends or shows to be abandoned is dropped. */
void graphs_add(struct graphs *graphs, const struct record *record, const struct event *event,
		bool is_wanted);

/* Some records from before that time are missing. */
void graphs_note_loss(struct graphs *graphs, uint64_t until);

/* Whether some have threads that have exited. They end when it is next settled. */
bool graphs_find_exits(struct graphs *graphs, const struct capture *capture);

/* Call it when all the records up to `horizon` have been added. */
void graphs_settle(struct graphs *graphs, uint64_t horizon);

/* Ends those that began before that time, though their outermost calls may yet return. */
void graphs_give_up(struct graphs *graphs, uint64_t time);

/* The next that has ended, which is then the caller's; or NULL. */
struct call_tree *graphs_take_tree(struct graphs *graphs);
