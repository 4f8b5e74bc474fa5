#include "resolver/common/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define READ_SIZE 65536

static const char *lent_path;
static int lent_root;

void file_lend_root(const char *path, int folder)
{
	lent_path = path;
	lent_root = folder;
}

int file_find(const char *path)
{
	const char *rest =
		lent_path && g_str_has_prefix(path, lent_path) ? path + strlen(lent_path) : "";

	if (*rest != '/')
		return open(path, O_PATH | O_CLOEXEC);
	return openat(lent_root, rest + strspn(rest, "/"), O_PATH | O_CLOEXEC);
}

int file_open(const char *path)
{
	owned_fd handle = file_find(path);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;

	g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", handle);
	return open(same, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool file_refuse(const char *path, GError **error)
{
	bool is_limit = errno == EMFILE || errno == ENFILE;

	return refuse(error, is_limit ? ENOSPC : EIO, "cannot open %s: %s; %s", path,
		      g_strerror(errno),
		      is_limit ? "remove some probes, or raise the limit on open files (ulimit -Hn)"
			       : "check the file");
}

char *file_read(const char *path, size_t limit, size_t *size)
{
	owned_fd file = file_open(path);
	g_autoptr(GString) text = g_string_new(NULL);

	while (file >= 0 && text->len <= limit) {
		size_t used = text->len;

		g_string_set_size(text, used + READ_SIZE);
		ssize_t got = read(file, text->str + used, READ_SIZE);
		if (got < 0)
			break;
		g_string_truncate(text, used + got);
		if (got == 0) {
			if (size)
				*size = used;
			return g_string_free(g_steal_pointer(&text), FALSE);
		}
	}
	return NULL;
}

char *file_identity(int file)
{
	struct stat status = {0};

	fstat(file, &status);
	return g_strdup_printf("%jx-%jx-%jx.%lx-%jx.%lx", (uintmax_t)status.st_ino,
			       (uintmax_t)status.st_size, (uintmax_t)status.st_mtim.tv_sec,
			       status.st_mtim.tv_nsec, (uintmax_t)status.st_ctim.tv_sec,
			       status.st_ctim.tv_nsec);
}

static size_t page_size;

static void replace_lost_page(int number, siginfo_t *fault, void *context G_GNUC_UNUSED)
{
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;

	if (fault->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
		 -1, 0) != MAP_FAILED)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void file_survive_truncation(void)
{
	struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};

	if (g_once_init_enter(&page_size)) {
		g_once_init_leave(&page_size, sysconf(_SC_PAGESIZE));
		sigaction(SIGBUS, &action, NULL);
	}
}

char *next_line(char **text)
{
	char *line = *text;

	if (!line || !*line)
		return NULL;
	*text = strchrnul(line, '\n');
	if (**text)
		*(*text)++ = '\0';
	return line;
}
