/* Which fields the other settings need that `args` does not have to name. */
#pragma once

#include "fs/probe/plans/match.h"

/*
 * Each such word once, as a struct setting_word that borrows from `texts`, which has the text of
 * `args`, `filter`, `by` and `value`. `match` is NULL without `since`. With a plan that has
 * the fields of `args`, the members of those count too, such as `data.len`.
 */
GArray *hidden_words(const char *const texts[SETTINGS], const struct match *match,
		     const struct plan *plan);

/*
 * Refuses new args that drop a field which another setting names, if that name would then mean
 * something else, as `pid` does after `pid=task->pid`. Sets `*culprit` to that setting.
 */
bool hidden_keep_meaning(const GArray *words, const char *former_args, const struct plan *former,
			 const struct plan *plan, enum setting *culprit, GError **error);

/* The first so many, as the resolver takes them. */
char *hidden_join(const GArray *words, unsigned count);
