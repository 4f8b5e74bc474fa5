/* What a filter asks of a value, and what it compares it with. */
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

static inline bool test_takes_glob(enum test_kind kind)
{
	return kind == TEST_MATCH || kind == TEST_MISMATCH;
}

struct filter_operand {
	enum {
		OPERAND_FIELD,
		OPERAND_NUMBER,
		OPERAND_TEXT, /* beside a socket address: a glob, or else the recorded bytes */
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
