#include "fs/parser/child.h"

#include "fs/parser/channel.h"
#include "fs/system/comm.h"
#include "resolver/answer.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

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

static struct progress *map_progress(const struct greeting *greeting)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getppid(), greeting->board);
	owned_fd board = open(path, O_RDWR | O_CLOEXEC);
	struct progress *all = mmap(NULL, (greeting->number + 1) * sizeof(*all),
				    PROT_READ | PROT_WRITE, MAP_SHARED, board, 0);

	return all == MAP_FAILED ? NULL : &all[greeting->number];
}

/*
 * tracefs may be mounted nowhere, and reached only through a descriptor of the daemon's, which a
 * confined child can no longer open. Replaces the path with one to a descriptor of its own.
 */
static void hold_folder(const char **path, bool is_needed)
{
	g_autofree char *daemons = (char *)g_steal_pointer(path);
	int folder = daemons && is_needed ? open(daemons, O_PATH | O_CLOEXEC) : -1;

	if (folder >= 0)
		*path = g_strdup_printf("/proc/self/fd/%d", folder);
}

/* Opening it takes a capability that reading does not. */
static int open_kcore(void)
{
	int kcore = open("/proc/kcore", O_RDONLY | O_CLOEXEC);

	return kcore < 0 ? -errno : kcore;
}

static void greeting_clear(struct greeting *greeting)
{
	const struct resolver_options *options = &greeting->options;
	const char *texts[] = {options->vmlinux,  options->debugdir, options->srcdir,
			       options->cachedir, options->tracefs,  options->debugfs};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free((char *)texts[i]);
}

/* Does all that needs the daemon's rights, and gives them up. */
static bool settle_in(GBytes *message, struct greeting *greeting)
{
	struct wire wire = wire_reading(message);
	struct resolver_options *options = &greeting->options;

	wire_greeting(&wire, greeting);
	volunteer_for_oom();
	options->progress = map_progress(greeting);

	bool reads_kernel = greeting->duty == DUTY_KERNEL || greeting->duty == DUTY_STACKS;
	hold_folder(&options->tracefs, reads_kernel);
	hold_folder(&options->debugfs, reads_kernel);
	options->kcore = greeting->duty == DUTY_KERNEL ? open_kcore() : 0;
	return options->progress && rights_drop(greeting->duty);
}

/* glibc keeps the freed middle of its heap, which after a kernel's DWARF is tens of megabytes. */
static void give_memory_back(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static bool answer_next(struct resolver *resolver, struct progress *progress)
{
	int descriptors[MOST_DESCRIPTORS] = {-1, -1};
	g_autoptr(GBytes) question = channel_receive(descriptors);
	int64_t began = g_get_monotonic_time();
	g_autoptr(GBytes) answer =
		question ? resolver_answer(resolver, question, descriptors[0], descriptors[1])
			 : NULL;

	progress_set(progress, STAGE_READING, 0, 0);
	for (int i = 0; i < MOST_DESCRIPTORS; i++)
		owned_close(&descriptors[i]);
	if (!answer ||
	    !channel_send(MESSAGE_PLAIN, g_bytes_get_data(answer, NULL), g_bytes_get_size(answer)))
		return false;
	g_clear_pointer(&answer, g_bytes_unref);
	if (g_get_monotonic_time() - began > LONG_WORK_US)
		give_memory_back();
	return true;
}

static void parse(const struct resolver_options *options)
{
	struct resolver *resolver = resolver_new(options);

	cache_writer = &channel_cache_writer;
	while (answer_next(resolver, options->progress))
		continue;
	resolver_free(resolver);
}

static bool download_next(struct progress *progress)
{
	g_autoptr(GBytes) question = channel_receive(NULL);
	g_autofree char *build_id = question ? message_text(question) : NULL;
	g_autofree char *path = build_id ? local_cache_writer.download(build_id, progress) : NULL;

	return question && channel_send(MESSAGE_PLAIN, path, path ? strlen(path) : 0);
}

int parser_main(const struct engine_limits *limits)
{
	prctl(PR_SET_NAME, PARSER_COMM);
	close_inherited();

	__attribute__((cleanup(greeting_clear))) struct greeting greeting = {0};
	g_autoptr(GBytes) message = channel_receive(NULL);

	if (!message || !settle_in(message, &greeting))
		return EXIT_FAILURE;
	greeting.options.limits = limits;
	if (greeting.duty != DUTY_DOWNLOAD)
		parse(&greeting.options);
	else
		while (download_next(greeting.options.progress))
			continue;
	return EXIT_SUCCESS;
}
