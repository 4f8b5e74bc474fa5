/* A function's callees/ and callers/. */
#pragma once

#include "resolver/browse/browser.h"
#include "resolver/browse/related.h"

/* These add to `related`, and note what they had to leave out. */
void list_callees(struct browser *browser, GArray *copies, struct related *related);
void list_callers(struct browser *browser, GArray *copies, struct related *related);
