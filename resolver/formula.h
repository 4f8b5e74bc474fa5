/* A formula computes a number from the fetches of one hit, when the record is decoded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct formula;

void formula_free(struct formula *formula);

/*
 * `inputs[i]` is the site's fetch i, extended to 64 bits by its own sign. Returns false where there
 * is no value, as after a division by zero. It runs per event, so it allocates nothing.
 */
bool formula_evaluate(const struct formula *formula, const uint64_t *inputs, uint64_t *result);

/* The fetch that the formula hands on unchanged, or -1. The kernel can filter on such a value. */
int formula_as_fetch(const struct formula *formula);
