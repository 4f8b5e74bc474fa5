#include "fs/tree/core/eviction.h"

#include "fs/tree/core/node.h"

/* The oldest node that holds no probe, as a reference. Fixed ones go with their folder. */
static struct node *take_oldest(struct tree *tree)
{
	HOLD(tree);

	for (unsigned left = tree->nodes.length; left > MOST_NODES; left--) {
		GList *age = g_queue_pop_head_link(&tree->nodes);
		struct node *node = age->data;

		g_queue_push_tail_link(&tree->nodes, age);
		if (!node->probes && !node->is_fixed && node->is_attached) {
			node->references++;
			return node;
		}
	}
	return NULL;
}

static void evict_nodes(struct tree *tree)
{
	for (int i = 0; i < EVICTIONS_PER_ROUND; i++) {
		owned(node) node = take_oldest(tree);

		if (!node)
			return;
		node_invalidate(node);
	}
}

void eviction_run(struct tree *tree)
{
	while (!tree->stops_evicting)
		if (sem_wait(&tree->eviction_rounds) == 0 && !tree->stops_evicting)
			evict_nodes(tree);
}

void eviction_stop(struct tree *tree)
{
	tree->stops_evicting = true;
	sem_post(&tree->eviction_rounds);
}
