/* The project's own parsers, each behind a function that takes any bytes and aborts on a fault. */
#pragma once

#include <stddef.h>

struct parser_under_test {
	const char *name;
	void (*feed)(const char *text, size_t size); /* a NUL follows the bytes */
	const char *const *examples;		     /* good input to start from, ending in NULL */
};

#define PARSERS_UNDER_TEST 10
extern const struct parser_under_test parsers_under_test[PARSERS_UNDER_TEST];
