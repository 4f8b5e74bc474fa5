/* Turns the records that tracefs events write into the block of values of fs/record/values.h. */
#pragma once

#include "fs/engine/compile/lower.h"
#include "fs/engine/compile/slot.h"

struct converter;

/* Copies `layouts`, which has one for each site of the plan. */
struct converter *converter_new(struct lowered_plan *lowered, const struct layout *layouts);
void converter_free(struct converter *converter);
DEFINE_OWNED(converter, converter_free)

/* `site` is one of the plan's sites that the hit serves. Its block takes no more than this. */
size_t converter_bound(const struct converter *converter, const struct record *hit, unsigned site);

/* Writes that block, and returns its size. */
size_t converter_write(const struct converter *converter, const struct record *hit, unsigned site,
		       uint8_t *block);
