/* libFuzzer's entry to the parser that $PARSER names. It seeds the corpus in its last argument. */
#include "tests/unit/answers.h"
#include "tests/unit/hostile.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct parser_under_test *parser;

static void feed_answer(const char *input, size_t size)
{
	answers_take(input, size);
}

static void seed(const char *corpus, unsigned number, const char *bytes, size_t size)
{
	g_autofree char *path = g_strdup_printf("%s/example-%u", corpus, number);

	g_file_set_contents(path, bytes, (gssize)size, NULL);
}

/* What comes from a parser's process is no text, so its examples are built. */
static void choose_answers(const char *corpus)
{
	static const struct parser_under_test answers = {.feed = feed_answer};
	g_autoptr(GPtrArray) examples = answers_examples();

	parser = &answers;
	for (unsigned i = 0; i < examples->len; i++)
		seed(corpus, i, g_bytes_get_data(examples->pdata[i], NULL),
		     g_bytes_get_size(examples->pdata[i]));
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
	const char *corpus = (*arguments)[*count - 1];

	if (g_strcmp0(g_getenv("PARSER"), "answers") == 0) {
		choose_answers(corpus);
		return 0;
	}
	for (int i = 0; i < PARSERS_UNDER_TEST; i++)
		if (g_strcmp0(g_getenv("PARSER"), parsers_under_test[i].name) == 0)
			parser = &parsers_under_test[i];
	if (!parser)
		g_error("PARSER must be `answers`, or name one of the parsers in "
			"tests/unit/hostile.c");
	for (int i = 0; parser->examples[i]; i++)
		seed(corpus, i, parser->examples[i], strlen(parser->examples[i]));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_autofree char *text = g_malloc0(size + 1);

	parser->feed(memcpy(text, bytes, size), size);
	return 0;
}
