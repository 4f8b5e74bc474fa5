/*
 * The `filter` setting, as a tree of tests. Every event is judged by it here. The engine may give
 * the kernel part of it as well, to save work, but never rejects what this would pass.
 */
#pragma once

#include "fs/event/address_text.h"
#include "fs/event/selector.h"

enum test_kind {
	TEST_AND,
	TEST_OR,
	TEST_NOT,
	TEST_EQUAL,
	TEST_UNEQUAL,
	TEST_LESS,
	TEST_AT_MOST,
	TEST_GREATER,
	TEST_AT_LEAST,
	TEST_BITS,
	TEST_MATCH,
	TEST_MISMATCH,
};

struct filter_operand {
	enum {
		OPERAND_FIELD,
		OPERAND_NUMBER,
		OPERAND_TEXT, /* beside a socket address: a glob, or else the bytes that are
				 recorded */
		OPERAND_IP,
	} kind;
	struct selector field;
	__int128 integer;
	double real;
	bool is_whole;
	uint64_t mask; /* unless it is 0, TEST_BITS asks whether these bits equal `integer` */
	char *text;
	size_t length;
	bool is_variant; /* `text` is the name of one, and stands for it whatever it holds */
	struct ip_prefix prefix;
};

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
