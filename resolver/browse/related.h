/* The names in a function's callees/, callers/ or types/. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>
#include <stdbool.h>

enum relation {
	RELATION_CALLEES,
	RELATION_CALLERS,
	RELATION_TYPES,
};

/* Where a name belongs, unless that is the absolute path of a library. */
#define PLACE_OWN ""
#define PLACE_KERNEL "kernel"
#define PLACE_UNKNOWN "?" /* some library that was not found */

/* A counted reference. It does not change once it is shared. */
struct related {
	GTree *places; /* by name */
	char *note;    /* what is missing and why, or NULL */
};

struct related *related_new(void);
struct related *related_ref(struct related *related);
void related_unref(struct related *related);
DEFINE_OWNED(related, related_unref)

/* Copies both. It passes over NULL, and what cannot be a name in the tree. The first place stays.
 */
void related_add(struct related *related, const char *name, const char *place);

/* The first note stays. */
void related_note(struct related *related, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As lines of printable text and tabs, and back. Any such text gives sound names and places. */
char *related_text(const struct related *related);
struct related *related_parse(const char *text);
