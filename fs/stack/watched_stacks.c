#include "fs/stack/watched_stacks.h"

#define UNCHANGED UINT64_MAX

struct watched_frame {
	uint64_t address;
	uint64_t code; /* as tasks_identify gives it */
};

struct watched_stack {
	uint32_t id;
	uint64_t changed_at;
	unsigned length;
	struct watched_frame frames[];
};

struct watched_stacks {
	GHashTable *by_pid; /* a GPtrArray of struct watched_stack, which it owns */
	GHashTable *by_id;
};

struct watched_stacks *watched_stacks_new(void)
{
	struct watched_stacks *watched = g_new(struct watched_stacks, 1);

	watched->by_pid =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	watched->by_id = g_hash_table_new(NULL, NULL);
	return watched;
}

void watched_stacks_free(struct watched_stacks *watched)
{
	g_hash_table_unref(watched->by_pid);
	g_hash_table_unref(watched->by_id);
	g_free(watched);
}

/* A frame that has no name cannot come to have a wrong one. */
static void add_frame(struct watched_stack *stack, struct tasks *tasks, pid_t pid, uint64_t address)
{
	struct watched_frame frame = {address, tasks_identify(tasks, pid, address)};

	if (frame.code)
		stack->frames[stack->length++] = frame;
}

void watched_stacks_add(struct watched_stacks *watched, struct tasks *tasks, uint32_t id,
			const struct call_chain *chain)
{
	struct watched_stack *stack =
		g_malloc(sizeof(*stack) + chain->user.length * sizeof(*stack->frames));
	GPtrArray *stacks = g_hash_table_lookup(watched->by_pid, GINT_TO_POINTER(chain->pid));

	*stack = (struct watched_stack){.id = id, .changed_at = UNCHANGED};
	for (size_t i = 0; i < chain->user.length; i++)
		add_frame(stack, tasks, chain->pid, chain->user.addresses[i]);
	if (!stacks) {
		stacks = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(watched->by_pid, GINT_TO_POINTER(chain->pid), stacks);
	}
	g_ptr_array_add(stacks, stack);
	g_hash_table_insert(watched->by_id, GUINT_TO_POINTER(id), stack);
}

void watched_stacks_catch_up(struct watched_stacks *watched, struct tasks *tasks, uint32_t id,
			     pid_t pid, uint64_t time)
{
	struct watched_stack *stack = g_hash_table_lookup(watched->by_id, GUINT_TO_POINTER(id));

	for (unsigned i = 0; i < stack->length; i++) {
		uint64_t code = tasks_identify(tasks, pid, stack->frames[i].address);

		if (code && code != stack->frames[i].code)
			stack->changed_at = time;
	}
}

void watched_stacks_remove(struct watched_stacks *watched, uint32_t first_id, uint32_t ids)
{
	GHashTableIter each;
	GPtrArray *stacks;

	g_hash_table_iter_init(&each, watched->by_pid);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&stacks)) {
		for (unsigned i = stacks->len; i--;) {
			const struct watched_stack *stack = stacks->pdata[i];

			if (stack->id - first_id >= ids)
				continue;
			g_hash_table_remove(watched->by_id, GUINT_TO_POINTER(stack->id));
			g_ptr_array_remove_index_fast(stacks, i);
		}
		if (!stacks->len)
			g_hash_table_iter_remove(&each);
	}
}

void watched_stacks_check(struct watched_stacks *watched, struct tasks *tasks, pid_t pid,
			  uint64_t start, uint64_t end, uint64_t time)
{
	const GPtrArray *stacks = g_hash_table_lookup(watched->by_pid, GINT_TO_POINTER(pid));

	for (unsigned i = 0; stacks && i < stacks->len; i++) {
		struct watched_stack *stack = stacks->pdata[i];

		for (unsigned j = 0; j < stack->length && stack->changed_at == UNCHANGED; j++) {
			struct watched_frame frame = stack->frames[j];

			if (frame.address >= start && frame.address < end &&
			    tasks_identify(tasks, pid, frame.address) != frame.code)
				stack->changed_at = time;
		}
	}
}

bool watched_stacks_had_changed(const struct watched_stacks *watched, uint32_t id, uint64_t time)
{
	const struct watched_stack *stack =
		g_hash_table_lookup(watched->by_id, GUINT_TO_POINTER(id));

	return stack && stack->changed_at <= time;
}
