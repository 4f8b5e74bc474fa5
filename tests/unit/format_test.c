/* Events as text and JSON. */
#include "fs/event/print.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

#include <inttypes.h>
#include <stdio.h>

static char *line_of(const struct sample *sample, enum encoding encoding)
{
	owned(event_source) source = sample_source(false);
	struct journal journal;

	journal_init(&journal, 1 << 20, false);

	const struct event *event = sample_add(source, 0, sample, &journal);
	struct formatter formatter = {.encoding = encoding,
				      .wall_offset = 1798192000 * INT64_C(1000000000)};
	char *line = g_malloc(format_bound(event) + 1);
	*format_event(&formatter, event, line) = '\0';
	journal_destroy(&journal);
	return line;
}

static const struct sample extremes = {812253875120,	   115, "my prog", INT32_MIN, UINT64_MAX,
				       0xffff888004a1c130, 7,	"a \"b\"", -1};

START_TEST(test_a_line_of_text)
{
	g_autofree char *line = line_of(&extremes, ENCODING_TEXT);

	ck_assert_str_eq(line, "812.253875120 1 my%20prog 115 work/entry n=-2147483648 "
			       "u=18446744073709551615 p=0xffff888004a1c130 colour=BLUE "
			       "text=\"a \\\"b\\\"\" m=-1\n");
}
END_TEST

START_TEST(test_a_line_of_json)
{
	g_autofree char *line = line_of(&extremes, ENCODING_JSON);

	ck_assert_str_eq(line,
			 "{\"time\":812.253875120,\"wall\":\"2026-12-25T10:00:12.253875120Z\","
			 "\"cpu\":1,\"comm\":\"my prog\",\"tid\":115,\"pid\":100,"
			 "\"function\":\"work\",\"point\":\"entry\",\"args\":{\"n\":-2147483648,"
			 "\"u\":18446744073709551615,\"p\":\"0xffff888004a1c130\","
			 "\"colour\":\"BLUE\",\"text\":\"a \\\"b\\\"\",\"m\":-1}}\n");
}
END_TEST

START_TEST(test_what_cannot_be_had_is_marked)
{
	struct sample sample = {.time = 5, .comm = "", .colour = 3, .m = 9};
	g_autofree char *text = line_of(&sample, ENCODING_TEXT);
	g_autofree char *json = line_of(&sample, ENCODING_JSON);

	ck_assert_str_eq(text,
			 "0.000000005 1 %00 0 work/entry n=0 u=0 p=0x0 colour=3 text=? m=?\n");
	ck_assert(g_str_has_suffix(json, "\"colour\":3,\"text\":null,\"m\":null}}\n"));
}
END_TEST

static const char *const strings[][3] = {
	{"\n# lost 9\r\t\\", "\"\\n# lost 9\\r\\t\\\\\"", "\"\\n# lost 9\\r\\t\\\\\""},
	{"\033[2J\177", "\"\\x1b[2J\\x7f\"", "\"\\u001b[2J\\u007f\""},
	{"na\xc3\xafve \xf0\x9f\x90\xa7", "\"na\xc3\xafve \xf0\x9f\x90\xa7\"",
	 "\"na\xc3\xafve \xf0\x9f\x90\xa7\""},
	{"\xff\xc3", "\"\\xff\\xc3\"", "\"\\ufffd\\ufffd\""},
	{"\xc2\x9b", "\"\\xc2\\x9b\"", "\"\\u009b\""},		/* a terminal's CSI */
	{"\xe2\x80\xa8", "\"\\xe2\\x80\\xa8\"", "\"\\u2028\""}, /* a line separator */
	{"\xf3\xa0\x80\x81", "\"\\xf3\\xa0\\x80\\x81\"",
	 "\"\\udb40\\udc01\""}, /* an invisible tag */
};

START_TEST(test_strings_stay_text)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		char out[128];

		*print_string(out, strings[_i][0], strlen(strings[_i][0]), encoding) = '\0';
		ck_assert_str_eq(out, strings[_i][1 + encoding]);
	}
}
END_TEST

START_TEST(test_numbers_are_spelt_as_printf_does)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t power = 1;

	for (int i = 0; i < 20000; i++, power = i % 3 ? power : power * 10) {
		uint64_t bits =
			((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (i % 64);
		uint64_t number = i < 60 ? power - 1 + i % 3 : bits;
		char ours[128], theirs[128], *end = print_unsigned(ours, number);

		end = print_signed(print_literal(end, " "), (int64_t)number);
		end = print_hex(print_literal(end, " "), number);
		*print_nanoseconds(print_literal(end, " "), number % 1000000000) = '\0';
		sprintf(theirs, "%" PRIu64 " %" PRId64 " 0x%" PRIx64 " %09" PRIu64, number,
			(int64_t)number, number, number % 1000000000);
		ck_assert_str_eq(ours, theirs);
	}
}
END_TEST

START_TEST(test_any_byte_is_escaped_wherever_it_stands)
{
	for (int byte = 0; byte < 256; byte++) {
		char text[] = "xxxxxxxxxxxxxxxxx", alone[16], whole[64];
		int length =
			(int)(print_string(alone, &(char){(char)byte}, 1, ENCODING_TEXT) - alone);
		g_autofree char *expected = g_strdup_printf("\"%.*s%.*s%s\"", _i, text, length - 2,
							    alone + 1, text + _i + 1);

		text[_i] = (char)byte;
		*print_string(whole, text, sizeof(text) - 1, ENCODING_TEXT) = '\0';
		ck_assert_str_eq(whole, expected);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("format");
	TCase *all = tcase_create("format");

	tcase_add_test(all, test_a_line_of_text);
	tcase_add_test(all, test_a_line_of_json);
	tcase_add_test(all, test_what_cannot_be_had_is_marked);
	tcase_add_loop_test(all, test_strings_stay_text, 0, G_N_ELEMENTS(strings));
	tcase_add_loop_test(all, test_any_byte_is_escaped_wherever_it_stands, 0, 17);
	tcase_add_test(all, test_numbers_are_spelt_as_printf_does);
	suite_add_tcase(suite, all);
	return suite;
}
