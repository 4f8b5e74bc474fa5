/*
 * The daemon's work on the calls that never end, as after longjmp, an exception or a thread's exit.
 * Each call's first chunk is deleted once, by a program or by the daemon, and whoever succeeds in
 * that counts the call. All of these need the table's lock, and wait.
 */
#pragma once

#include "fs/engine/calls/table.h"

/* Makes room: deletes what exited threads have left, and the oldest of the rest if need be. */
void unended_sweep(struct call_table *table);

/* How many of the user's calls are in the table although their threads have exited. */
uint64_t unended_count(struct call_table *table, const struct table_user *user);

/*
 * Deletes all of a user that is armed no more. Adds the calls of exited threads to its `swept`, and
 * returns how many others there were.
 */
uint64_t unended_purge(struct call_table *table, struct table_user *user);
