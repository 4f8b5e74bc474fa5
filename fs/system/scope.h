/* Whose hits a probe records. A NULL scope is everybody. Scopes are counted and never change. */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <sys/types.h>

struct scope {
	char *text; /* as the `scope` file shows it */
	pid_t pid;  /* or 0 for a cgroup */
	int handle; /* the process's pidfd, so a reused pid is not mistaken for it; or the cgroup */
	GHashTable *earlier_children;
};

/* Parses one line of the `scope` file. A blank one leaves `*scope` NULL. */
bool scope_parse(const char *line, struct scope **scope, GError **error);

struct scope *scope_ref(struct scope *scope);
void scope_unref(struct scope *scope);
DEFINE_OWNED(scope, scope_unref)

/* The process, and the descendants that it has gained since the scope was set, as pid_t. */
GArray *scope_processes(const struct scope *scope);

bool scope_has_ended(const struct scope *scope);
