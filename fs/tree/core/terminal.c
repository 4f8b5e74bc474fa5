#include "fs/tree/core/terminal.h"

#include "fs/system/mounts.h"
#include "fs/system/process.h"
#include "fs/system/work.h"
#include "resolver/common/name.h"

#include <fcntl.h>
#include <linux/stat.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <termios.h>

#define PREFIX "probefs: "
#define ELLIPSIS "..."
#define ERASE_TO_END "\033[K"
#define USUAL_COLUMNS 80
#define SPARE_COLUMNS 3 /* the echo of ^C must not reach the next line either */

/* It does not ask the file's own filesystem, which may hang. */
static bool is_device(const char *path)
{
	struct statx about;

	return syscall(SYS_statx, AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &about) == 0 &&
	       S_ISCHR(about.stx_mode);
}

/* Returns a descriptor, or -1. */
static int open_terminal(const struct tree *tree, pid_t caller)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/2", caller);

	if (!tree->explains || !is_device(path))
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
	g_autofree char *line = g_strconcat(PREFIX, safe, "\n", NULL);

	if (work_conclude() && terminal >= 0)
		put(terminal, line);
}

/* Without ICANON, an editor has the screen, or a shell is completing what is typed on that line. */
int terminal_open_for_progress(const struct tree *tree, pid_t caller)
{
	dev_t device = tree->explains ? process_foreground_terminal(caller) : 0;
	owned_fd terminal = device ? open_terminal(tree, caller) : -1;
	struct termios modes;
	struct stat about;

	if (terminal < 0 || fstat(terminal, &about) < 0 || about.st_rdev != device ||
	    tcgetattr(terminal, &modes) < 0 || !(modes.c_lflag & ICANON))
		return -1;
	return g_steal_fd(&terminal);
}

static bool is_within_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Cuts where a path begins, or else in the middle. No character has more columns than bytes. */
static void shorten(GString *line, size_t columns)
{
	if (line->len <= columns)
		return;

	const char *mark = columns > strlen(ELLIPSIS) ? ELLIPSIS : "";
	size_t kept = columns - strlen(mark);
	size_t start = MIN(strcspn(line->str, "/"), kept / 2);
	size_t end = line->len - (kept - start);

	while (is_within_character(line->str[start]))
		start--;
	while (is_within_character(line->str[end]))
		end++;
	g_string_erase(line, (gssize)start, (gssize)(end - start));
	g_string_insert(line, (gssize)start, mark);
}

bool terminal_show_progress(int terminal, const char *text)
{
	g_autofree char *safe = printable_copy(text);
	g_autoptr(GString) line = g_string_append(g_string_new(PREFIX), safe);
	struct winsize size = {0};

	ioctl(terminal, TIOCGWINSZ, &size);
	shorten(line, MAX((size.ws_col ?: USUAL_COLUMNS) - SPARE_COLUMNS, 0));
	g_string_prepend_c(line, '\r');
	return put(terminal, g_string_append(line, ERASE_TO_END)->str);
}

void terminal_wipe_progress(const struct tree *tree, pid_t caller)
{
	owned_fd terminal = terminal_open_for_progress(tree, caller);

	if (terminal >= 0)
		put(terminal, "\r" ERASE_TO_END);
}
