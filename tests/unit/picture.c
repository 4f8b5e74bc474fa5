#include "tests/unit/picture.h"

#include "fs/summary/flame.h"
#include "fs/summary/flame_script.h"

#include <stdbool.h>
#include <string.h>

struct picture_reader {
	struct picture *picture;
	struct picture_frame *frame; /* the one that is open */
	unsigned scripts;
};

static bool is_among(const char *word, const char *words)
{
	g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);

	return strstr(words, spaced);
}

static void take_box(struct picture_frame *frame, const char *name, const char *value)
{
	if (strcmp(name, "x") == 0)
		frame->x = g_ascii_strtod(value, NULL);
	else if (strcmp(name, "y") == 0)
		frame->y = g_ascii_strtod(value, NULL);
	else if (strcmp(name, "width") == 0)
		frame->width = g_ascii_strtod(value, NULL);
	else if (strcmp(name, "fill") == 0)
		frame->fill = g_strdup(value);
}

static void open_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
			 const char **names, const char **values, void *data,
			 G_GNUC_UNUSED GError **error)
{
	struct picture_reader *reader = data;
	GArray *frames = reader->picture->frames;

	g_assert_true(is_among(element, " svg title style script g rect text "));
	if (strcmp(element, "g") == 0 && !*names) {
		g_array_set_size(frames, frames->len + 1);
		reader->frame = &g_array_index(frames, struct picture_frame, frames->len - 1);
	}
	for (; *names; names++, values++) {
		g_assert_true(is_among(*names, " x y width height rx fill id class transform "
					       "text-anchor xmlns viewBox "));
		if (reader->frame && strcmp(element, "rect") == 0)
			take_box(reader->frame, *names, *values);
	}
}

static void close_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
			  void *data, G_GNUC_UNUSED GError **error)
{
	struct picture_reader *reader = data;

	reader->scripts += strcmp(element, "script") == 0;
	if (strcmp(element, "g") == 0)
		reader->frame = NULL;
}

static void take_text(GMarkupParseContext *context, const char *text, size_t length, void *data,
		      G_GNUC_UNUSED GError **error)
{
	struct picture_reader *reader = data;
	const char *element = g_markup_parse_context_get_element(context);

	if (reader->frame && strcmp(element, "title") == 0)
		reader->frame->tooltip = g_strndup(text, length);
	else if (reader->frame && strcmp(element, "text") == 0)
		reader->frame->label = g_strndup(text, length);
	else if (strcmp(element, "text") == 0)
		g_string_append_printf(reader->picture->texts, "%.*s\n", (int)length, text);
}

/* GMarkup does not check these rules of XML. */
static void assert_xml_characters(const GString *svg)
{
	g_assert_true(g_utf8_validate_len(svg->str, svg->len, NULL));
	for (const char *next = svg->str; *next; next = g_utf8_next_char(next)) {
		gunichar character = g_utf8_get_char(next);

		g_assert_true(character >= ' ' ? (character | 1) != 0xffff : character == '\n');
		if (character == ']' && strncmp(next, "]]>", 3) == 0)
			g_assert_cmpstr(next, ==, "]]></script>\n</svg>\n");
	}
}

struct picture *picture_draw(const char *top, const char *title, const char *unit)
{
	static const GMarkupParser parser = {
		.start_element = open_element, .end_element = close_element, .text = take_text};
	struct picture *picture = g_new0(struct picture, 1);
	struct picture_reader reader = {.picture = picture};
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, 0, &reader, NULL);
	g_autoptr(GString) svg = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	flame_draw(top, title, unit, svg);
	picture->frames = g_array_new(FALSE, TRUE, sizeof(struct picture_frame));
	picture->texts = g_string_new(NULL);
	picture->size = svg->len;
	assert_xml_characters(svg);
	if (g_markup_parse_context_parse(context, svg->str, (gssize)svg->len, &error))
		g_markup_parse_context_end_parse(context, &error);
	g_assert_no_error(error);
	g_assert_cmpuint(reader.scripts, ==, picture->frames->len > 0);
	g_assert_true(!reader.scripts || strstr(svg->str, flame_script));
	return picture;
}

void picture_free(struct picture *picture)
{
	for (unsigned i = 0; i < picture->frames->len; i++) {
		struct picture_frame *frame =
			&g_array_index(picture->frames, struct picture_frame, i);

		g_free(frame->tooltip);
		g_free(frame->label);
		g_free(frame->fill);
	}
	g_array_unref(picture->frames);
	g_string_free(picture->texts, TRUE);
	g_free(picture);
}
