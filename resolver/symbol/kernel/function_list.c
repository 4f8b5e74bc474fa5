#include "resolver/symbol/kernel/function_list.h"

#include <string.h>

struct kernel_image *take_owner(const struct owners *owners, char *line)
{
	char *bracket = strchr(line, '[');

	if (!bracket || bracket == line)
		return owners->vmlinux;
	bracket[-1] = '\0';
	*strchrnul(bracket, ']') = '\0';
	return g_hash_table_lookup(owners->by_name, bracket + 1);
}

bool is_label(const char *name)
{
	return name[0] == '_' && strstr(name, "text") &&
	       (!strcmp(name, "_text") || !strcmp(name, "_stext") || !strcmp(name, "_etext") ||
		g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end"));
}
