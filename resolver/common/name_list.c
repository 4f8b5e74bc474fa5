#include "resolver/common/name_list.h"

#include "resolver/common/name.h"
#include "resolver/common/sort.h"

#include <string.h>

/* The text lies in the room that the array has to spare after `count` pointers. */
static GPtrArray *with_room(size_t count, size_t text_size, char **text)
{
	GPtrArray *names = g_ptr_array_sized_new(count + text_size / sizeof(char *) + 1);

	*text = (char *)(names->pdata + count);
	return names;
}

GPtrArray *names_sorted(const GPtrArray *names)
{
	g_autofree struct sort_item *texts = g_new(struct sort_item, names->len);
	size_t count = 0;
	size_t size = 0;
	char *text;

	for (size_t i = 0; i < names->len; i++)
		texts[i] = (struct sort_item){.text = names->pdata[i],
					      .number = strlen(names->pdata[i]) + 1};
	sort_texts(texts, names->len);
	for (size_t i = 0; i < names->len; i++) {
		if (!texts[i].is_repeat) {
			size += texts[i].number;
			texts[count++] = texts[i];
		}
	}

	GPtrArray *sorted = with_room(count, size, &text);
	for (size_t i = 0; i < count; i++) {
		g_ptr_array_add(sorted, text);
		text = mempcpy(text, texts[i].text, texts[i].number);
	}
	return sorted;
}

GBytes *names_block(GPtrArray *names)
{
	const char *first = names->len ? names->pdata[0] : NULL;
	size_t size = first ? strchr(names->pdata[names->len - 1], '\0') + 1 - first : 0;

	return g_bytes_new_with_free_func(first, size, (GDestroyNotify)g_ptr_array_unref,
					  g_ptr_array_ref(names));
}

GPtrArray *names_from_block(GBytes *block)
{
	size_t size;
	const char *bytes = g_bytes_get_data(block, &size);
	size_t count = 0;
	char *text;

	for (size_t at = 0; at < size && (at += strnlen(bytes + at, size - at)) < size; at++)
		count++;

	GPtrArray *names = with_room(count, size, &text);
	if (size)
		memcpy(text, bytes, size);
	for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
		g_ptr_array_add(names, text);
	return names;
}

bool names_are_sound(GBytes *block)
{
	size_t size;
	const char *text = g_bytes_get_data(block, &size);
	const char *previous = "";

	if (size && text[size - 1])
		return false;
	for (size_t at = 0; at < size; at += strlen(previous) + 1) {
		if (!name_is_escaped(text + at) || strcmp(previous, text + at) >= 0)
			return false;
		previous = text + at;
	}
	return true;
}
