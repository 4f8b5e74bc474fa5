/* The daemon's side: what a plan needs of the table, arming, and the counts. */
#include "fs/engine/calls/calls.h"
#include "fs/engine/calls/internal.h"
#include "fs/engine/calls/sweeper.h"
#include "fs/engine/calls/unended.h"
#include "fs/engine/compile/value/values_code.h"
#include "fs/engine/stack/stack_code.h"

#define LEAST_OPEN_GRAPHS 8192
#define HELD_BY_A_CPU 256 /* of the map's free places, which other CPUs cannot take */

static struct calls_memory *memory_of(const struct calls *calls)
{
	return (struct calls_memory *)calls->memory->memory;
}

static bool has_loops(const struct plan *plan)
{
	return plan_has_role(plan, SITE_LOOP) || plan_has_role(plan, SITE_LOOP_EXIT);
}

static bool needs_table(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if ((site->role != SITE_HIT && site->role != SITE_CALL_WHOLE) ||
		    site->return_address || site->graph)
			return true;
	}
	return false;
}

static unsigned most_begin_bytes(const struct compilation *compilation, const struct site *site,
				 enum stack_kind stack)
{
	unsigned values =
		MIN(values_most_bytes(compilation->plan, site), compilation->most_value_bytes);

	return sizeof(struct record_header) + ((values + 7) & ~7U) +
	       stack_most_bytes(compilation->plan, site_stack(site, stack), true);
}

static struct site_relations *relate_sites(const struct compilation *compilation,
					   enum stack_kind stack)
{
	const GPtrArray *sites = compilation->plan->sites;
	struct site_relations *relations = g_new0(struct site_relations, sites->len);
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);

	for (unsigned i = sites->len; i--;) {
		const struct site *site = sites->pdata[i];

		g_hash_table_insert(functions, site->function, &relations[i]);
		if (site_guards_loop(site->role))
			g_hash_table_add(loops, GUINT_TO_POINTER(site->copy));
	}
	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];
		struct site_relations *first = g_hash_table_lookup(functions, site->function);

		relations[i].function = first - relations;
		relations[i].is_at_loop =
			g_hash_table_contains(loops, GUINT_TO_POINTER(site->copy));
		if (site->role == SITE_CALL_BEGIN) {
			unsigned bytes = most_begin_bytes(compilation, site, stack);

			first->begin_bytes = MAX(first->begin_bytes, bytes);
		}
	}
	return relations;
}

/* It forgets the oldest calls when it is full, so those that never end need no sweep. */
static struct map *graph_map_new(const struct engine *engine, GError **error)
{
	struct map_shape shape = {BPF_MAP_TYPE_LRU_HASH, sizeof(struct graph_thread),
				  sizeof(struct open_graph),
				  LEAST_OPEN_GRAPHS + engine->cpus * HELD_BY_A_CPU, 0};

	return map_new("graphs", shape, error);
}

struct calls *calls_new(struct engine *engine, const struct compilation *compilation,
			enum stack_kind stack, GError **error)
{
	struct call_table *table = sweeper_table(engine->sweeper, compilation->plan->kind);
	owned(calls) calls = g_new0(struct calls, 1);

	calls->compilation = compilation;
	if (!needs_table(compilation->plan))
		return g_steal_pointer(&calls);
	calls->memory = map_new_shared("pairing", sizeof(struct calls_memory), error);
	if (!calls->memory || !table_ref(table, error))
		return NULL;
	calls->table = table;
	calls->relations = relate_sites(compilation, stack);
	if (plan_is_graph(compilation->plan) && !(calls->graphs = graph_map_new(engine, error)))
		return NULL;
	return g_steal_pointer(&calls);
}

void calls_free(struct calls *calls)
{
	calls_arm(calls, false);
	g_clear_pointer(&calls->table, table_unref);
	g_clear_pointer(&calls->memory, map_free);
	g_clear_pointer(&calls->graphs, map_free);
	g_free(calls->relations);
	g_free(calls);
}

/* False if it was armed already. */
static bool arm(struct calls *calls)
{
	struct call_table *table = calls->table;
	struct calls_memory *memory = memory_of(calls);
	HOLD_TABLE(table);

	if (calls->user.arming)
		return false;
	memory->unpaired += calls->interrupted + MAX(-memory->missed_and_open, 0);
	memory->missed_and_open = 0;
	calls->interrupted = 0;
	calls->user.arming = ++table->last_arming ?: ++table->last_arming;
	g_hash_table_insert(table->users, GUINT_TO_POINTER(calls->user.arming), &calls->user);
	memory->arming = calls->user.arming;
	return true;
}

/* The calls that it interrupts count only if it is armed again: a successor counts their ends. */
static void disarm(struct calls *calls)
{
	struct call_table *table = calls->table;
	struct calls_memory *memory = memory_of(calls);

	memory->trusts_loops = false;
	memory->arming = 0;

	HOLD_TABLE(table);
	if (!calls->user.arming)
		return;
	calls->interrupted = unended_purge(table, &calls->user);
	g_hash_table_remove(table->users, GUINT_TO_POINTER(calls->user.arming));
	calls->user.arming = 0;
}

void calls_arm(struct calls *calls, bool on)
{
	if (!calls->table)
		return;
	if (!on) {
		disarm(calls);
	} else if (arm(calls) && has_loops(calls->compilation->plan)) {
		g_usleep(LOOP_DOUBT_NS / 1000);
		memory_of(calls)->trusts_loops = true;
	}
}

uint64_t calls_missed(struct calls *calls)
{
	return calls->table ? memory_of(calls)->missed : 0;
}

/* A program counts a call once it has left the table, so the table is read last. */
uint64_t calls_unpaired(struct calls *calls)
{
	if (!calls->table || !plan_pairs_calls(calls->compilation->plan))
		return 0;

	HOLD_TABLE(calls->table);
	const struct calls_memory *memory = memory_of(calls);
	uint64_t count = memory->unpaired + calls->user.swept;
	int64_t missed_and_open = memory->missed_and_open;

	count += MAX(-missed_and_open, 0);
	return count + (calls->user.arming ? unended_count(calls->table, &calls->user) : 0);
}
