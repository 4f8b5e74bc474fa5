/* Whose hits a probe records. A NULL scope is everybody. Scopes are counted and never change. */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <sys/types.h>

struct scope {
	char *text; /* as the `scope` file shows it */
	pid_t pid;  /* or 0 for a cgroup */
	int handle; /* the process's pidfd, so a reused pid is not mistaken for it; or the cgroup */
	GHashTable *earlier_children; /* their start times, by pid */
};

/* Parses one line of the `scope` file. A blank one leaves `*scope` NULL. */
bool scope_parse(const char *line, struct scope **scope, GError **error);

struct scope *scope_ref(struct scope *scope);
void scope_unref(struct scope *scope);
DEFINE_OWNED(scope, scope_unref)

/* The process, and the descendants that it has gained since the scope was set, as pid_t. */
GArray *scope_processes(const struct scope *scope);

/* The same; but NULL, with a refusal, if the process has ended or /proc cannot be read. */
GArray *scope_list(const struct scope *scope, GError **error);

typedef bool thread_visitor(void *data, pid_t thread, GError **error);

/*
 * Visits each of their threads once, to give it something that later threads inherit. One that
 * starts meanwhile may have come too early for that, so it looks again until none is new.
 */
bool scope_visit_threads(const struct scope *scope, thread_visitor *visit, void *data,
			 GError **error);

/* Refuses a process that has ended. */
bool scope_check_alive(const struct scope *scope, GError **error);

bool scope_has_ended(const struct scope *scope);
