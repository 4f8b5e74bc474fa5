/*
 * The latest listings of functions. `ls -l`, `find` and completion look up every name that they
 * have just been given, and these answer without the resolver. All functions take the tree's lock.
 */
#pragma once

#include "fs/tree/core/node.h"

struct dir_cache *dir_cache_new(void);
void dir_cache_free(struct dir_cache *dir_cache);

/* Takes references of its own. Returns whether the folder's previous listing was the same. */
bool dir_cache_add(struct node *folder, struct target *target, GPtrArray *names);

/* Whether the name was listed, and for the target that the folder has just been found to have. */
bool dir_cache_confirms(struct node *folder, const struct target *target, const char *name);

/* Whether somebody is going through the folder's names, one after another. */
bool dir_cache_is_swept(const struct node *folder);

/* Whether, in such a sweep, the name was listed and the target confirmed a moment ago. */
bool dir_cache_vouches(struct node *folder, const char *name);
