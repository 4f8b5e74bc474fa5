/* Positions in a function's callers that stand for its entry or its returns. */
#pragma once

#include "resolver/site/position/position.h"

/* Both give struct position, or NULL unless those would see every call and nothing else. */
GArray *positions_at_calls(struct position_set *set, struct position entry);

/* Empty if nothing can call the copy and get control back. */
GArray *positions_after_calls(const struct copy *copy, bool enters_at_calls);
