#include "fs/tree/core/terminal.h"

#include "resolver/common/name.h"

#include <fcntl.h>

/* Returns a descriptor, or -1. */
static int open_terminal(const struct tree *tree, pid_t caller)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/2", caller);
	struct stat about;

	if (!tree->explains || stat(path, &about) < 0 || !S_ISCHR(about.st_mode))
		return -1;

	int terminal = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (terminal >= 0 && !isatty(terminal)) {
		close(terminal);
		return -1;
	}
	return terminal;
}

static bool put(int terminal, const char *text)
{
	return write(terminal, text, strlen(text)) > 0;
}

void terminal_say(const struct tree *tree, pid_t caller, const char *text)
{
	owned_fd terminal = open_terminal(tree, caller);
	g_autofree char *safe = printable_copy(text);
	g_autofree char *line = g_strconcat("probefs: ", safe, "\n", NULL);

	if (terminal >= 0)
		put(terminal, line);
}
