/* Every parser survives seeded mutations of good input. `make fuzz` searches much further. */
#include "tests/unit/hostile.h"
#include "tests/unit/suite.h"

#include <glib.h>
#include <string.h>

#define ROUNDS 1500
#define SPAN_ROUNDS 200 /* each makes up to a dozen plans */

static void mutate(GString *text, GRand *random, const char *other)
{
	static const char awkward[] = "\n\r\t #\"'\\%@$*?[]()-+:;=&|!~<>,./09x\033\xff\xc2";
	int at = g_rand_int_range(random, 0, (int)text->len + 1);
	int from = g_rand_int_range(random, 0, (int)strlen(other) + 1);

	switch (g_rand_int_range(random, 0, 4)) {
	case 0:
		g_string_insert_c(text, at, awkward[g_rand_int_range(random, 0, sizeof(awkward))]);
		break;
	case 1:
		g_string_erase(text, at, MIN(from % 4, (int)text->len - at));
		break;
	case 2:
		g_string_insert(text, at, other + from);
		break;
	default:
		g_string_insert_c(text, at, (char)g_rand_int(random));
	}
}

START_TEST(test_mutated_input_is_parsed_or_refused)
{
	const struct parser_under_test *parser = &parsers_under_test[_i];
	int examples = (int)g_strv_length((char **)parser->examples);
	int rounds = strcmp(parser->name, "span") == 0 ? SPAN_ROUNDS : ROUNDS;
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);

	ck_assert_int_gt(examples, 0);
	for (int round = 0; round < rounds; round++) {
		g_autoptr(GString) text = g_string_new(parser->examples[round % examples]);

		for (int left = round < examples ? 0 : g_rand_int_range(random, 1, 5); left; left--)
			mutate(text, random,
			       parser->examples[g_rand_int_range(random, 0, examples)]);
		parser->feed(text->str, text->len);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("hostile");
	TCase *all = tcase_create("hostile");

	tcase_add_loop_test(all, test_mutated_input_is_parsed_or_refused, 0, PARSERS_UNDER_TEST);
	suite_add_tcase(suite, all);
	return suite;
}
