/* Tells whether the thread that wrote a table's entry has exited. It asks /proc once for each. */
#pragma once

#include "fs/engine/calls/table.h"

struct thread_exits *thread_exits_new(const struct call_table *table);
void thread_exits_free(struct thread_exits *exits);
DEFINE_OWNED(thread_exits, thread_exits_free)

/* False where that cannot be known. A newer thread with the same id is not taken for the old. */
bool thread_exits_include(struct thread_exits *exits, const struct table_entry *entry);

/* The same, by what it has found out already. */
bool thread_exits_included(const struct thread_exits *exits, const struct table_entry *entry);
