/* Counts events by the fields that `by` names, in bounded memory. Every count shown is exact. */
#pragma once

#include "fs/event/selector.h"

struct top;

/* Checks the names against the plan. Blank text leaves `*top` NULL. */
bool top_parse(const char *by, const struct plan *plan, struct top **top, GError **error);
void top_free(struct top *top);
DEFINE_OWNED(top, top_free)

/* As `by` shows them. */
const char *top_names(const struct top *top);

void top_add(struct top *top, const struct event *event);
void top_add_lost(struct top *top, uint64_t lost);

/* The contents of `top`. */
void top_describe(const struct top *top, GString *text);
