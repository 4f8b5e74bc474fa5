#include "fs/system/mounts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

static void mount_clear(struct mount *mount)
{
	g_free(mount->path);
	g_free(mount->type);
}

/* "ID PARENT MAJOR:MINOR ROOT PATH OPTIONS... - TYPE Attachment OPTIONS" */
static void add_mount(GArray *mounts, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 6);
	const char *type = strstr(line, " - ");
	char *minor;

	if (!type || g_strv_length(words) < 6)
		return;
	type += strlen(" - ");

	unsigned major = strtoul(words[2], &minor, 10);
	struct mount mount = {
		.id = strtoull(words[0], NULL, 10),
		.device = makedev(major, strtoul(minor + 1, NULL, 10)),
		.path = g_strcompress(words[4]),
		.type = g_strndup(type, strcspn(type, " ")),
	};
	g_array_append_val(mounts, mount);
}

GArray *mounts_read(void)
{
	GArray *mounts = g_array_new(FALSE, FALSE, sizeof(struct mount));
	g_autofree char *text = NULL;

	g_array_set_clear_func(mounts, (GDestroyNotify)mount_clear);
	g_file_get_contents(MOUNTS_PATH, &text, NULL, NULL);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_mount(mounts, line);
	return mounts;
}
