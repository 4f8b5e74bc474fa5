/* A child's end of its socket, which is its standard input. See protocol.h. */
#pragma once

#include "fs/parser/protocol.h"
#include "resolver/symbol/dwarf/cache.h"

bool channel_send(enum message_kind kind, const void *bytes, size_t size);

/*
 * NULL once the daemon has hung up. `descriptors`, unless it is NULL, gets those that came along,
 * which are the caller's; the rest of it stays as it was.
 */
GBytes *channel_receive(int descriptors[MOST_DESCRIPTORS]);

/* Asks the daemon to do the work. */
extern const struct cache_writer channel_cache_writer;
