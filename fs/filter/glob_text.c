#include "fs/filter/glob_text.h"

#include <fnmatch.h>

#define SHORT_TEXT 256

/* The next after `last`. White space is in classes of its own, and the search ends before it. */
static char unused_control(struct text glob, char last)
{
	char byte = (char)(last + 1);

	while (byte < '\b' && memchr(glob.bytes, byte, glob.length))
		byte++;
	return byte;
}

static void replace(char *text, size_t length, struct stand_ins stand_ins)
{
	for (char *end = text + length; text < end; text++)
		if (!*text || *text == stand_ins.for_nul)
			*text = *text ? stand_ins.for_itself : stand_ins.for_nul;
}

char *glob_for_fnmatch(struct text glob, struct stand_ins *stand_ins)
{
	char *copy = g_malloc(glob.length + 1);

	stand_ins->for_nul = stand_ins->for_itself = unused_control(glob, 0);
	*(char *)mempcpy(copy, glob.bytes, glob.length) = '\0';
	replace(copy, glob.length, *stand_ins);
	if (memchr(glob.bytes, '\0', glob.length))
		stand_ins->for_itself = unused_control(glob, stand_ins->for_nul);
	return copy;
}

G_GNUC_NO_INLINE bool glob_matches(struct text glob, struct text text)
{
	char nearby[SHORT_TEXT];
	g_autofree char *large = text.length < SHORT_TEXT ? NULL : g_malloc(text.length + 1);
	char *copy = large ? large : nearby;
	struct stand_ins stand_ins;

	*(char *)mempcpy(copy, text.bytes, text.length) = '\0';
	if (strlen(copy) == text.length && strlen(glob.bytes) == glob.length)
		return fnmatch(glob.bytes, copy, 0) == 0;

	g_autofree char *pattern = glob_for_fnmatch(glob, &stand_ins);
	replace(copy, text.length, stand_ins);
	return fnmatch(pattern, copy, 0) == 0;
}
