#pragma once

#include <check.h>

/* Each NAME_test.c defines this; main() runs the suite and frees it. */
Suite *test_suite(void);
