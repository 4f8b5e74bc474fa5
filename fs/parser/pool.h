/*
 * The parsers of a mount, as its resolver's delegate. One reads the kernel, one only loads names
 * for stacks, so that it is always free for that, and the others share the programs.
 */
#pragma once

#include "fs/parser/parser.h"

struct parser_pool;

/* Starts no process yet. Borrows the options' strings. */
struct parser_pool *parser_pool_new(const struct resolver_options *options,
				    const struct parser_limits *limits, GError **error);

/* The resolver that asks them. It belongs to the pool. */
struct resolver *parser_pool_resolver(const struct parser_pool *pool);

/* Call it in the daemon, before that has a second thread. */
bool parser_pool_start(struct parser_pool *pool, GError **error);

/* How many processes it has, downloaders included. */
unsigned parser_pool_size(const struct parser_pool *pool);

/* Keeps their pids in that many places from now on. Call it before the first question. */
void parser_pool_publish(struct parser_pool *pool, pid_t *pids);

/* Adds `key value` lines. Never waits. */
void parser_pool_status(const struct parser_pool *pool, GString *text);

/* From now on, a question that takes more than a moment is refused. */
void parser_pool_close(struct parser_pool *pool);

/* No question may be under way. */
void parser_pool_free(struct parser_pool *pool);
DEFINE_OWNED(parser_pool, parser_pool_free)
