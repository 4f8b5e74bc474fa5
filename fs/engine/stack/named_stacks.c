#include "fs/engine/stack/named_stacks.h"

#include <string.h>

#define MOST_BYTES ((size_t)2 << 20)

struct named_stack {
	struct stack_identity identity;
	uint64_t frames[];
};

struct named_stacks {
	GHashTable *texts; /* by struct named_stack */
	size_t bytes;
};

static guint hash_identity(const struct stack_identity *identity)
{
	uint64_t hash = identity->version + identity->site;

	for (unsigned i = 0; i < identity->length; i++)
		hash = hash * 31 + identity->frames[i];
	return (guint)hash;
}

static gboolean are_same_stack(const struct stack_identity *one, const struct stack_identity *other)
{
	return one->version == other->version && one->site == other->site &&
	       one->length == other->length &&
	       memcmp(one->frames, other->frames, one->length * sizeof(*one->frames)) == 0;
}

struct named_stacks *named_stacks_new(void)
{
	struct named_stacks *named = g_new0(struct named_stacks, 1);

	named->texts = g_hash_table_new_full((GHashFunc)hash_identity, (GEqualFunc)are_same_stack,
					     g_free, g_free);
	return named;
}

void named_stacks_free(struct named_stacks *named)
{
	g_hash_table_unref(named->texts);
	g_free(named);
}

const char *named_stacks_find(const struct named_stacks *named,
			      const struct stack_identity *identity)
{
	return g_hash_table_lookup(named->texts, identity);
}

void named_stacks_add(struct named_stacks *named, const struct stack_identity *identity,
		      const char *text)
{
	size_t bytes = identity->length * sizeof(*identity->frames);
	struct named_stack *stack = g_malloc(sizeof(*stack) + bytes);

	if (named->bytes > MOST_BYTES) {
		g_hash_table_remove_all(named->texts);
		named->bytes = 0;
	}
	stack->identity = *identity;
	stack->identity.frames = memcpy(stack->frames, identity->frames, bytes);
	g_hash_table_insert(named->texts, stack, g_strdup(text));
	named->bytes += sizeof(*stack) + bytes + strlen(text);
}
