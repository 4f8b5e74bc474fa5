#include "resolver/common/modules.h"

#include "resolver/common/file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_LIST (64 << 20)

uint64_t module_loading(const char *name)
{
	g_autofree char *path = g_build_filename("/sys/module", name, NULL);
	struct stat about;

	return stat(path, &about) == 0 ? about.st_ino : 0;
}

char *module_rows(void)
{
	g_autofree char *text = file_read("/proc/modules", LARGEST_LIST, NULL);
	GString *rows = g_string_new(NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		g_auto(GStrv) words = g_strsplit(line, " ", 7);

		if (g_strv_length(words) >= 6 && strcmp(words[4], "Live") == 0)
			g_string_append_printf(rows, "%s %s %s %" PRIu64 "\n", words[0], words[1],
					       words[5], module_loading(words[0]));
	}
	return g_string_free(rows, FALSE);
}
