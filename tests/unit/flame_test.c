/* flame.svg shows the rows of `top` to scale, says what it leaves out, and keeps names as text. */
#include "tests/unit/picture.h"
#include "tests/unit/suite.h"

#include <string.h>

#define MOST_BYTES ((4 << 20) + (64 << 10))

static const struct picture_frame *frame_at(const struct picture *picture, unsigned index)
{
	ck_assert_uint_lt(index, picture->frames->len);
	return &g_array_index(picture->frames, struct picture_frame, index);
}

/* A line for each frame: its row, where it lies, and its tooltip. */
static void assert_frames(const struct picture *picture, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < picture->frames->len; i++) {
		const struct picture_frame *frame = frame_at(picture, i);

		g_string_append_printf(text, "%g %g+%g %s\n",
				       frame->y / frame_at(picture, 0)->y - 1, frame->x - 10,
				       frame->width, g_strdelimit(frame->tooltip, "\n", '|'));
	}
	ck_assert_str_eq(text->str, expected);
}

static void assert_says(const struct picture *picture, const char *part)
{
	ck_assert_msg(strstr(picture->texts->str, part), "no `%s` in: %s", part,
		      picture->texts->str);
}

START_TEST(test_frames_are_as_wide_as_their_sums)
{
	owned(picture) picture = picture_draw("main;read 5000\nmain.cold;read 2000\nmain 1500\n"
					      "main;parse;read 1000\nmain;parse 500\n",
					      "the title", "size");

	assert_frames(picture, "0 0+1180 all|size: 10,000 (100.00%)\n"
			       "1 0+944 main|size: 8,000 (80.00%)\n"
			       "2 0+177 parse|size: 1,500 (15.00%)\n"
			       "3 0+118 read|size: 1,000 (10.00%)\n"
			       "2 177+590 read|size: 5,000 (50.00%)\n"
			       "1 944+236 main.cold|size: 2,000 (20.00%)\n"
			       "2 944+236 read|size: 2,000 (20.00%)\n");
	ck_assert_str_eq(picture->texts->str, "the title\nsize: 10,000\nReset zoom\n");
}
END_TEST

START_TEST(test_a_colour_depends_on_the_name_alone)
{
	owned(picture) one = picture_draw("main;read 1\n", "", "events");
	owned(picture) other = picture_draw("read 7\nwrite 2\n", "", "events");

	ck_assert_str_eq(frame_at(one, 2)->fill, frame_at(other, 1)->fill);
	ck_assert_str_ne(frame_at(one, 1)->fill, frame_at(one, 2)->fill);
}
END_TEST

START_TEST(test_labels_are_cut_to_fit)
{
	/* A frame of 50 has room for six columns. */
	owned(picture) picture = picture_draw("abcdef;abcdefg;<<<<<<<;éééééé;日本語の;a\1\2 50\n"
					      "narrow 20\nwide 1110\n",
					      "", "events");
	const char *labels[] = {"all",	 "abcdef",  "abcde…", "<<<<<…", "éééééé",
				"日本…", "a\\x01…", "",	      "wide"};

	ck_assert_uint_eq(picture->frames->len, G_N_ELEMENTS(labels));
	for (unsigned i = 0; i < G_N_ELEMENTS(labels); i++)
		ck_assert_str_eq(frame_at(picture, i)->label, labels[i]);
	ck_assert_str_eq(frame_at(picture, 2)->tooltip, "abcdefg\nevents: 50 (4.24%)");
}
END_TEST

START_TEST(test_labels_of_symbols_have_their_spaces_and_slashes)
{
	owned(picture) picture = picture_draw("a%20b%2Fc%2520%0A%2;\"%20\" 1\n", "", "events");

	ck_assert_str_eq(frame_at(picture, 1)->label, "a b/c%2520%0A%2");
	ck_assert_str_eq(frame_at(picture, 1)->tooltip, "a%20b%2Fc%2520%0A%2\nevents: 1 (100.00%)");
	ck_assert_str_eq(frame_at(picture, 2)->label, "\"%20\"");
}
END_TEST

static const struct {
	const char *name;
	const char *shown; /* NULL if it is the same */
} awkward_names[] = {
	{"<script>alert(1)</script>", NULL},
	{"]]><!--<?x &amp &#0 &", NULL},
	{"\"' onload='x\" y  2\"", NULL},
	{"map<int,vector<T>>::operator[]", NULL},
	{"%s%n%3C", NULL},
	{"#", NULL},
	{"#comm", NULL},
	{"", NULL},
	{"a\1\r\t\033\x7f", "a\\x01\\x0d\\x09\\x1b\\x7f"},
	{"\xff\xc0\x80\xed\xa0\x80\xe2\x82", "\\xff\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82"},
	{"\xef\xbf\xbe\xef\xbf\xbf\xef\xbf\xbd", "\\xef\\xbf\\xbe\\xef\\xbf\\xbf\xef\xbf\xbd"},
	{"\xe2\x80\xae\xc2\x85", "\\xe2\\x80\\xae\\xc2\\x85"},
};

START_TEST(test_names_stay_text)
{
	const char *name = awkward_names[_i].name;
	const char *shown = awkward_names[_i].shown ?: name;
	g_autofree char *top = g_strdup_printf("%s 3\n# a %s\n", name, name);
	g_autofree char *tooltip = g_strdup_printf("%s\n%s: 3 (100.00%%)", shown, shown);
	g_autofree char *texts =
		g_strdup_printf("%s\n# a %s\n%s: 3\nReset zoom\n", shown, shown, shown);
	owned(picture) picture = picture_draw(top, name, name);

	ck_assert_uint_eq(picture->frames->len, 2);
	ck_assert_str_eq(frame_at(picture, 1)->label, shown);
	ck_assert_str_eq(frame_at(picture, 1)->tooltip, tooltip);
	ck_assert_str_eq(picture->texts->str, texts);
}
END_TEST

START_TEST(test_sums_have_128_bits)
{
	owned(picture) picture = picture_draw("a 170141183460469231731687303715884105727\n"
					      "b 170141183460469231731687303715884105727\n"
					      "c 2\nd 340282366920938463463374607431768211456\n",
					      "", "n");

	assert_frames(
		picture,
		"0 0+1180 all|n: 340,282,366,920,938,463,463,374,607,431,768,211,454 (100.00%)\n"
		"1 0+590 a|n: 170,141,183,460,469,231,731,687,303,715,884,105,727 (50.00%)\n"
		"1 590+590 b|n: 170,141,183,460,469,231,731,687,303,715,884,105,727 (50.00%)\n");
	assert_says(picture, "Left out: 2 lines without a number that can be added.");
}
END_TEST

START_TEST(test_it_says_what_it_leaves_out)
{
	owned(picture) picture = picture_draw(
		"a 4\na;b 0\na;c -1\nd -18446744073709551616\n# lost 3 events\n# unknown 2\n", "",
		"ret");
	owned(picture) negative = picture_draw("a -1\n", "", "ret");
	owned(picture) empty = picture_draw("", "t", "events");

	assert_frames(picture, "0 0+1180 all|ret: 4 (100.00%)\n1 0+1180 a|ret: 4 (100.00%)\n");
	assert_says(picture, "Left out: 1 row with a sum of 0.\n"
			     "Left out: 2 rows with a negative sum, -18,446,744,073,709,551,617 in "
			     "all.\n# lost 3 events\n# unknown 2\n");
	assert_frames(negative, "");
	assert_says(negative, "Nothing to draw: top has no sum above 0.\nLeft out: 1 row");
	assert_frames(empty, "");
	ck_assert_str_eq(empty->texts->str, "t\nNothing to draw: top has no rows.\n");
}
END_TEST

START_TEST(test_narrow_frames_are_merged)
{
	owned(picture) picture = picture_draw("m;a;x 4\nm;b 10\nm;c 6\nm;d 117980\n", "", "events");

	assert_frames(picture, "0 0+1180 all|events: 118,000 (100.00%)\n"
			       "1 0+1180 m|events: 118,000 (100.00%)\n"
			       "2 0+0.1 b|events: 10 (0.01%)\n"
			       "2 0.1+1179.8 d|events: 117,980 (99.98%)\n"
			       "2 1179.9+0.1 (2 merged)|events: 10 (0.01%)\n");
	assert_says(picture, "are merged into grey ones; the widest had a sum of 6.");
}
END_TEST

/* 65,536 rows of 256 bytes. They part at the root, so that most frames are wide enough to draw. */
START_TEST(test_a_full_table_gives_a_bounded_picture)
{
	g_autoptr(GString) top = g_string_new(NULL);
	g_autofree char *filler = g_strnfill(7, '&');
	double covered = 0;

	for (unsigned row = 0; row < 65536; row++) {
		size_t start = top->len;

		g_string_append_printf(top, "%03x;%x;", row >> 4, row >> 3 & 1);
		while (top->len - start < 240)
			g_string_append_c(g_string_append(top, filler), ';');
		g_string_append_printf(top, "%d %d\n", row & 7, row < 4096 ? 16 : 1);
	}

	owned(picture) picture = picture_draw(top->str, "", "events");
	for (unsigned i = 0; i < picture->frames->len; i++)
		if (frame_at(picture, i)->y == frame_at(picture, 1)->y)
			covered += frame_at(picture, i)->width;
	ck_assert_uint_le(picture->size, MOST_BYTES);
	ck_assert_uint_gt(picture->frames->len, 10000);
	ck_assert_double_eq_tol(covered, 1180, 0.001);
	assert_says(picture, "are merged into grey ones");
	assert_says(picture, "events: 126,976\n");
}
END_TEST

START_TEST(test_equal_towers_lose_their_tops_and_keep_their_bases)
{
	g_autoptr(GString) top = g_string_new(NULL);
	g_autofree char *tower = g_strnfill(200, ';');
	unsigned bases = 0;

	for (unsigned row = 0; row < 400; row++)
		g_string_append_printf(top, "%u%s 1\n", row, tower);

	owned(picture) picture = picture_draw(top->str, "", "events");
	for (unsigned i = 0; i < picture->frames->len; i++)
		bases += frame_at(picture, i)->y == frame_at(picture, 1)->y;
	ck_assert_uint_le(picture->size, MOST_BYTES);
	ck_assert_uint_eq(bases, 400);
	assert_says(picture, "the widest had a sum of 1.");
}
END_TEST

START_TEST(test_depth_and_names_are_bounded)
{
	g_autofree char *nameless = g_strnfill(1 << 20, ';');
	g_autofree char *name = g_strnfill(1 << 20, '<');
	g_autofree char *top = g_strconcat(nameless, " 1\n", name, " 1\n", NULL);
	owned(picture) picture = picture_draw(top, name, name);

	ck_assert_uint_le(picture->size, MOST_BYTES);
	ck_assert_uint_eq(picture->frames->len, 603);
	ck_assert_str_eq(frame_at(picture, 601)->label, "(1 merged)");
	ck_assert(strstr(frame_at(picture, 602)->tooltip, "<…\n"));
	assert_says(picture, "too deep to draw are merged");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("flame");
	TCase *all = tcase_create("flame");

	tcase_add_test(all, test_frames_are_as_wide_as_their_sums);
	tcase_add_test(all, test_a_colour_depends_on_the_name_alone);
	tcase_add_test(all, test_labels_are_cut_to_fit);
	tcase_add_test(all, test_labels_of_symbols_have_their_spaces_and_slashes);
	tcase_add_loop_test(all, test_names_stay_text, 0, G_N_ELEMENTS(awkward_names));
	tcase_add_test(all, test_sums_have_128_bits);
	tcase_add_test(all, test_it_says_what_it_leaves_out);
	tcase_add_test(all, test_narrow_frames_are_merged);
	tcase_add_test(all, test_a_full_table_gives_a_bounded_picture);
	tcase_add_test(all, test_equal_towers_lose_their_tops_and_keep_their_bases);
	tcase_add_test(all, test_depth_and_names_are_bounded);
	suite_add_tcase(suite, all);
	return suite;
}
