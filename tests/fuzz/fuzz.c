/* libFuzzer's entry to the parser that $PARSER names. It seeds the corpus in its last argument. */
#include "tests/unit/hostile.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct parser_under_test *parser;

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
	for (int i = 0; i < PARSERS_UNDER_TEST; i++)
		if (g_strcmp0(g_getenv("PARSER"), parsers_under_test[i].name) == 0)
			parser = &parsers_under_test[i];
	if (!parser)
		g_error("PARSER must name one of the parsers in tests/unit/hostile.c");
	for (int i = 0; parser->examples[i]; i++) {
		g_autofree char *path =
			g_strdup_printf("%s/example-%d", (*arguments)[*count - 1], i);

		g_file_set_contents(path, parser->examples[i], -1, NULL);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_autofree char *text = g_malloc0(size + 1);

	parser->feed(memcpy(text, bytes, size), size);
	return 0;
}
