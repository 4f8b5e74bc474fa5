/* Most hits repeat an earlier one's user stack. This keeps the texts of those. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* All that a text depends on. */
struct stack_identity {
	uint64_t version; /* as tasks_version gives it */
	unsigned site;
	unsigned length;
	const uint64_t *frames; /* as in the record */
};

struct named_stacks *named_stacks_new(void);
void named_stacks_free(struct named_stacks *named);

/* NULL if there is none. It is valid until another is added. */
const char *named_stacks_find(const struct named_stacks *named,
			      const struct stack_identity *identity);

/* Copies both. */
void named_stacks_add(struct named_stacks *named, const struct stack_identity *identity,
		      const char *text);
