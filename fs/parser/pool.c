#include "fs/parser/pool.h"

#include "fs/parser/ask.h"
#include "fs/system/work.h"
#include "resolver/symbol/dwarf/cache.h"

#include <fcntl.h>
#include <sys/mman.h>

#define OWN_FOLDER "/proc/self/"

enum {
	FOR_KERNEL,
	FOR_STACKS,
	FOR_PROGRAMS,
	PARSERS = FOR_PROGRAMS + 4,
	CHILDREN = 2 * PARSERS,
};

struct parser_pool {
	struct delegate delegate;
	struct parser_setup setup;
	struct resolver *resolver;
	GStringChunk *strings;
	struct parser parsers[CHILDREN]; /* and then their downloaders */
	unsigned count;

	GMutex lock; /* guards `busy` and the targets' homes */
	GCond freed;
	const struct question *busy[PARSERS];
};

/* A program goes back to the parser that has it loaded, unless that is busy with another. */
static int choose(const struct parser_pool *pool, const struct question *question)
{
	int chosen = FOR_PROGRAMS + (int)*question->home;

	for (int i = FOR_STACKS; question->suits_any_parser && i < PARSERS; i++)
		if (!pool->busy[i])
			return i;
	if (question->is_hurried)
		return FOR_STACKS;
	if (question->is_on_kernel)
		return FOR_KERNEL;
	if (!pool->busy[chosen] || pool->busy[chosen]->home == question->home)
		return chosen;
	for (int i = FOR_PROGRAMS; i < PARSERS; i++)
		if (!pool->busy[i])
			return i;
	return chosen;
}

/* Returns after a moment at the latest. Needs the lock. */
static void wait_for(struct parser_pool *pool, int chosen, const struct question *question)
{
	struct parser *parser = &pool->parsers[chosen];
	int shares = chosen == FOR_KERNEL || pool->busy[chosen]->home == question->home;

	if (shares)
		parser_report(parser, pool->busy[chosen]->subject);
	else
		work_report("waiting for a parser to read %s", question->subject);
	g_atomic_int_add(&parser->sharers, shares);
	g_cond_wait_until(&pool->freed, &pool->lock,
			  g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND);
	g_atomic_int_add(&parser->sharers, -shares);
}

/* Returns its number, or -1. The answer to a hurried question is kept, so others need it too. */
static int take_parser(struct parser_pool *pool, struct question *question, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);

	while (question->is_hurried || work_may_go_on(error)) {
		int chosen = choose(pool, question);

		if (pool->busy[chosen]) {
			wait_for(pool, chosen, question);
			continue;
		}
		pool->busy[chosen] = question;
		if (chosen >= FOR_PROGRAMS && !question->suits_any_parser)
			*question->home = chosen - FOR_PROGRAMS;
		return chosen;
	}
	return -1;
}

static bool ask(struct delegate *delegate, struct question *question, GError **error)
{
	struct parser_pool *pool = (struct parser_pool *)delegate;
	int chosen = take_parser(pool, question, error);

	if (chosen < 0)
		return false;

	bool is_answered = parser_ask(&pool->parsers[chosen], question, error);

	g_mutex_lock(&pool->lock);
	pool->busy[chosen] = NULL;
	g_mutex_unlock(&pool->lock);
	g_cond_broadcast(&pool->freed);
	return is_answered;
}

static struct progress *map_board(int board)
{
	size_t size = CHILDREN * sizeof(struct progress);

	/* A parser that shortened it would kill the daemon with SIGBUS. */
	if (board < 0 || ftruncate(board, (off_t)size) < 0 ||
	    fcntl(board, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return MAP_FAILED;
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, board, 0);
}

static void assign_duties(struct parser_pool *pool, struct progress *progress)
{
	pool->count = debuginfod_is_configured() ? CHILDREN : PARSERS;
	for (unsigned i = 0; i < pool->count; i++)
		pool->parsers[i] = (struct parser){
			.setup = &pool->setup,
			.progress = &progress[i],
			.number = i,
			.socket = -1,
			.duty = i == FOR_KERNEL	  ? DUTY_KERNEL
				: i == FOR_STACKS ? DUTY_STACKS
				: i < PARSERS	  ? DUTY_PROGRAMS
						  : DUTY_DOWNLOAD,
			.downloader =
				i + PARSERS < pool->count ? &pool->parsers[i + PARSERS] : NULL,
		};
}

struct parser_pool *parser_pool_new(const struct resolver_options *options,
				    const struct parser_limits *limits, GError **error)
{
	if (!rights_can_be_dropped(error))
		return NULL;

	owned_fd board = memfd_create("progress", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct progress *progress = map_board(board);

	if (progress == MAP_FAILED) {
		refuse_from_kernel(error, errno, "share memory with the parsers");
		return NULL;
	}

	struct parser_pool *pool = g_new(struct parser_pool, 1);
	struct resolver_options own = *options;

	*pool = (struct parser_pool){
		.delegate = {ask, progress, PARSERS},
		.setup = {.options = *options, .limits = *limits, .board = g_steal_fd(&board)},
		.strings = g_string_chunk_new(64),
	};
	g_mutex_init(&pool->lock);
	g_cond_init(&pool->freed);
	assign_duties(pool, progress);
	own.delegate = &pool->delegate;
	pool->resolver = resolver_new(&own);
	return pool;
}

struct resolver *parser_pool_resolver(const struct parser_pool *pool)
{
	return pool->resolver;
}

static const char *as_a_child_sees(struct parser_pool *pool, const char *path)
{
	if (!path || !g_str_has_prefix(path, OWN_FOLDER))
		return path;

	g_autofree char *seen = g_strdup_printf("/proc/%d/%s", getpid(), path + strlen(OWN_FOLDER));
	return g_string_chunk_insert(pool->strings, seen);
}

bool parser_pool_start(struct parser_pool *pool, GError **error)
{
	struct resolver_options *options = &pool->setup.options;

	options->tracefs = as_a_child_sees(pool, options->tracefs);
	options->debugfs = as_a_child_sees(pool, options->debugfs);
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the dead would be reaped at once */
	for (unsigned i = 0; i < pool->count; i++)
		if (!parser_start(&pool->parsers[i], error))
			return false;
	return true;
}

unsigned parser_pool_size(const struct parser_pool *pool)
{
	return pool->count;
}

void parser_pool_publish(struct parser_pool *pool, pid_t *pids)
{
	for (unsigned i = 0; i < pool->count; i++) {
		pool->parsers[i].published = &pids[i];
		pids[i] = pool->parsers[i].pid;
	}
}

void parser_pool_status(const struct parser_pool *pool, GString *text)
{
	int restarts = 0;

	g_string_append(text, "parsers");
	for (unsigned i = 0; i < pool->count; i++) {
		if (i == PARSERS)
			g_string_append(text, "\ndownloaders");
		g_string_append_printf(text, " %d", g_atomic_int_get(&pool->parsers[i].pid));
		restarts += g_atomic_int_get(&pool->parsers[i].restarts);
	}
	g_string_append_printf(text, "\nparser_restarts %d\n", restarts);
}

void parser_pool_close(struct parser_pool *pool)
{
	g_atomic_int_set(&pool->setup.is_closing, true);
}

void parser_pool_free(struct parser_pool *pool)
{
	for (unsigned i = 0; i < pool->count; i++)
		parser_dismiss(&pool->parsers[i]);
	for (unsigned i = 0; i < pool->count; i++)
		parser_reap(&pool->parsers[i]);
	resolver_free(pool->resolver);
	munmap(pool->parsers[0].progress, CHILDREN * sizeof(struct progress));
	close(pool->setup.board);
	g_string_chunk_free(pool->strings);
	g_cond_clear(&pool->freed);
	g_mutex_clear(&pool->lock);
	g_free(pool);
}
