/* A function's types/. */
#pragma once

#include "resolver/browse/browser.h"
#include "resolver/browse/related.h"

/* Adds the structs, unions and enums that the parameters are or point to. */
void list_types(GArray *copies, struct related *related);

/*
 * The definition of one of those, or else of each type of the target that has the name. Without a
 * function, `copies` is NULL. ENOENT if there is none.
 */
char *type_file_text(struct browser *browser, GArray *copies, const char *name, GError **error);
