/* What runs in a parser's process. */
#include "fs/parser/greeting.h"
#include "fs/parser/parser.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define LONG_WORK_US 10000

/* Among them are FUSE's connection and the lock that marks the mount as alive. */
static void close_inherited(void)
{
	DIR *folder = opendir("/proc/self/fd");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		int descriptor = (int)strtol(entry->d_name, NULL, 10);

		if (descriptor > STDERR_FILENO && descriptor != dirfd(folder))
			close(descriptor);
	}
	if (folder)
		closedir(folder);
}

/* If the machine runs out of memory, this process is the cheapest to lose. */
static void volunteer_for_oom(void)
{
	owned_fd score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (score >= 0 && write(score, "1000", 4) < 0)
		return;
}

static bool receive_bytes(void *bytes, size_t size)
{
	ssize_t got = 0;

	for (size_t done = 0; done < size; done += got)
		if ((got = recv(STDIN_FILENO, (char *)bytes + done, size - done, 0)) <= 0)
			return false;
	return true;
}

/* In one piece where it fits, so that the daemon wakes once. A stop can cut a send short. */
static bool send_message(GBytes *message)
{
	size_t size;
	char *bytes = (char *)g_bytes_get_data(message, &size);
	struct iovec parts[] = {{&size, sizeof(size)}, {bytes, size}};
	ssize_t sent = writev(STDIN_FILENO, parts, G_N_ELEMENTS(parts)) - (ssize_t)sizeof(size);

	for (size_t done = 0; sent >= 0 && (done += sent) < size;)
		sent = write(STDIN_FILENO, bytes + done, size - done);
	return sent >= 0;
}

static GBytes *receive(void)
{
	size_t size;

	if (!receive_bytes(&size, sizeof(size)))
		return NULL;

	g_autofree char *bytes = g_malloc(size);
	return receive_bytes(bytes, size) ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

static struct progress *map_progress(const struct greeting *greeting)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getppid(), greeting->board);
	owned_fd board = open(path, O_RDWR | O_CLOEXEC);
	struct progress *all = mmap(NULL, (greeting->number + 1) * sizeof(*all),
				    PROT_READ | PROT_WRITE, MAP_SHARED, board, 0);

	return all == MAP_FAILED ? NULL : &all[greeting->number];
}

static struct resolver *greet(GBytes *message)
{
	struct wire wire = wire_reading(message);
	struct greeting greeting = {0};
	struct resolver_options *options = &greeting.options;

	wire_greeting(&wire, &greeting);
	options->progress = map_progress(&greeting);

	struct resolver *resolver = resolver_new(options);
	const char *texts[] = {options->vmlinux,  options->debugdir, options->srcdir,
			       options->cachedir, options->tracefs,  options->debugfs};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free((char *)texts[i]);
	return resolver;
}

/* glibc keeps the freed middle of its heap, which after a kernel's DWARF is tens of megabytes. */
static void give_memory_back(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static bool answer_next(struct resolver *resolver)
{
	g_autoptr(GBytes) question = receive();
	int64_t began = g_get_monotonic_time();
	g_autoptr(GBytes) answer = question ? resolver_answer(resolver, question) : NULL;

	if (!answer || !send_message(answer))
		return false;
	g_clear_pointer(&answer, g_bytes_unref);
	if (g_get_monotonic_time() - began > LONG_WORK_US)
		give_memory_back();
	return true;
}

int parser_main(void)
{
	prctl(PR_SET_NAME, PARSER_COMM);
	close_inherited();

	g_autoptr(GBytes) greeting = receive();
	if (!greeting)
		return EXIT_SUCCESS;
	volunteer_for_oom();

	struct resolver *resolver = greet(greeting);
	while (answer_next(resolver))
		continue;
	resolver_free(resolver);
	return EXIT_SUCCESS;
}
