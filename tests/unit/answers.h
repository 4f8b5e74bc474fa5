/* Made-up answers of a parser, and what the daemon does with those that it takes. */
#pragma once

#include "resolver/remote/message.h"

/* A sound plan with every kind of field and, between the two points, every role. */
struct plan *answers_plan(enum plan_kind kind, enum point_kind point);

/* A sound answer about a word that starts from `$task`. */
struct plan *answers_task_value(void);

/* The reply as input for the next function, after a byte that says what was asked. */
GBytes *answers_pack(enum verb verb, enum plan_kind kind, enum point_kind point,
		     struct reply reply);

/* Whether the answer is taken. If so it is put to use, which aborts on a fault. */
bool answers_take(const char *input, size_t size);

/* GBytes: input that is taken, for each verb. */
GPtrArray *answers_examples(void);
