/*
 * The `filter` setting, as a tree of tests. Every event is judged by it here. The engine may give
 * the kernel part of it as well, to save work, but never rejects what this would pass.
 */
#pragma once

#include "fs/filter/test.h"

struct filter {
	enum test_kind kind;
	struct filter *left; /* of AND, OR and NOT */
	struct filter *right;
	struct selector field; /* of the comparisons */
	struct filter_operand operand;
};

struct filter *filter_new(enum test_kind kind, struct filter *left, struct filter *right);
void filter_free(struct filter *filter);
DEFINE_OWNED(filter, filter_free)

/* A comparison with a value that cannot be had is false. */
bool filter_passes(const struct filter *filter, const struct event *event);

/* Whether `value` relates to the constant `operand` as `kind` asks. */
bool filter_compare(enum test_kind kind, const struct field_value *value,
		    const struct filter_operand *operand);
