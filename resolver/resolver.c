#include "resolver/resolver.h"

#include "resolver/common/file.h"
#include "resolver/common/modules.h"
#include "resolver/common/name.h"
#include "resolver/common/name_list.h"
#include "resolver/remote/ask.h"
#include "resolver/remote/delegate.h"
#include "resolver/symbol/dwarf/cache.h"
#include "resolver/symbol/kernel/kernel.h"
#include "resolver/target/function_target.h"
#include "resolver/target/tracepoint.h"
#include "resolver/timer_target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define TARGETS_KEPT 16
#define COARSEST_FILE_TIME 2 /* in seconds */

struct resolver {
	struct resolver_options options;
	GStringChunk *strings;
	struct kernel *kernel;
	struct progress progress; /* unless the options name another place */
	const struct target_ops *code_ops;
	GMutex lock;
	GQueue recent;	 /* struct target, the latest first; under the lock */
	int last_serial; /* atomic */
};

static const char *keep(struct resolver *resolver, const char *text)
{
	return text ? g_string_chunk_insert(resolver->strings, text) : NULL;
}

/* A resolver begins with its options. */
static struct target *kernel_target(const struct resolver_options *options, GError **error)
{
	return resolver_kernel((struct resolver *)options, NULL, error);
}

struct resolver *resolver_new(const struct resolver_options *options)
{
	struct resolver *resolver = g_new0(struct resolver, 1);

	elf_version(EV_CURRENT);
	resolver->strings = g_string_chunk_new(256);
	resolver->options = (struct resolver_options){
		.vmlinux = keep(resolver, options->vmlinux),
		.debugdir = keep(resolver, options->debugdir),
		.srcdir = keep(resolver, options->srcdir),
		.cachedir = keep(resolver, options->cachedir),
		.tracefs = keep(resolver, options->tracefs),
		.debugfs = keep(resolver, options->debugfs),
		.max_sites = options->max_sites,
		.kcore = options->kcore,
		.has_kprobes = options->has_kprobes,
		.uretprobes_kill = options->uretprobes_kill,
		.limits = options->limits,
		.delegate = options->delegate,
		.progress = options->progress ?: &resolver->progress,
		.kernel_target = kernel_target,
	};
	resolver->code_ops = options->delegate ? &remote_ops : &function_ops;
	g_mutex_init(&resolver->lock);
	resolver->kernel = kernel_new(&resolver->options);
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	g_queue_clear_full(&resolver->recent, (GDestroyNotify)target_unref);
	kernel_free(resolver->kernel);
	g_mutex_clear(&resolver->lock);
	g_string_chunk_free(resolver->strings);
	g_free(resolver);
}

static void add_status(GString *text, const char *key, const char *value)
{
	g_autofree char *safe = printable_copy(value);

	g_string_append_printf(text, "%s %s\n", key, safe);
}

void resolver_status(struct resolver *resolver, GString *text)
{
	const struct resolver_options *options = &resolver->options;
	const struct delegate *delegate = options->delegate;
	const struct progress *all = delegate ? delegate->progress : options->progress;
	const struct progress *end = all + (delegate ? delegate->resolver_count : 1);
	bool has_btf = access("/sys/kernel/btf/vmlinux", R_OK) == 0;
	g_autofree char *kernel_debug = NULL;
	bool is_idle = true;

	for (const struct progress *each = all; each < end && !kernel_debug; each++)
		if (*each->kernel_debug)
			kernel_debug = g_strndup(each->kernel_debug, PATH_MAX);
	add_status(text, "kernel_symbols", has_btf ? "kallsyms, BTF" : "kallsyms");
	add_status(text, "kernel_dwarf", kernel_debug ?: "none in use");
	add_status(text, "debuginfod", debuginfod_is_configured() ? "on" : "off");
	add_status(text, "index_cache", options->cachedir ?: "none");
	for (const struct progress *each = all; each < end; each++) {
		g_autofree char *name = g_strndup(each->indexing, PATH_MAX);
		int percent = g_atomic_int_get(&each->percent);
		g_autofree char *line = g_strdup_printf("%d%% %s", CLAMP(percent, 0, 100), name);

		if (*name)
			add_status(text, "index", line);
		is_idle &= !*name;
	}
	if (is_idle)
		add_status(text, "index", "idle");
}

static int compare_key(const void *target, const void *key)
{
	return strcmp(((const struct target *)target)->key, key);
}

static int compare_version(const void *target, const void *version)
{
	return g_strcmp0(((const struct target *)target)->version, version);
}

/* Under the lock. */
static struct target *take_recent(struct resolver *resolver, const char *key, GCompareFunc compare)
{
	GList *link = g_queue_find_custom(&resolver->recent, key, compare);

	if (!link)
		return NULL;
	g_queue_unlink(&resolver->recent, link);
	g_queue_push_head_link(&resolver->recent, link);
	return target_ref(link->data);
}

struct target *resolver_recent(struct resolver *resolver, const char *key)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);

	return take_recent(resolver, key, compare_key);
}

void resolver_forget_stacks(struct resolver *resolver)
{
	if (resolver->options.delegate) {
		remote_forget_stacks(&resolver->options);
		return;
	}

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
	g_queue_clear_full(&resolver->recent, (GDestroyNotify)target_unref);
}

/* The recent target with the pattern's key, or a new one. */
static struct target *obtain(struct resolver *resolver, struct target pattern, GError **error)
{
	owned(target) oldest = NULL; /* freed after the lock is released */
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
	struct target *target = take_recent(resolver, pattern.key, compare_key);

	if (target || !(target = target_new(&resolver->options, &pattern, error)))
		return target;
	g_queue_push_head(&resolver->recent, target);
	if (resolver->recent.length > TARGETS_KEPT)
		oldest = g_queue_pop_tail(&resolver->recent);
	return target_ref(target);
}

static const char *module_row(const char *rows, const char *module)
{
	size_t length = strlen(module);

	for (const char *row = rows; *row; row = strchr(row, '\n') + 1)
		if (strncmp(row, module, length) == 0 && row[length] == ' ')
			return row;
	return NULL;
}

struct target *resolver_kernel(struct resolver *resolver, const char *module, GError **error)
{
	g_autofree char *rows = module_rows();
	g_autofree char *name = module ? g_strdelimit(g_strdup(module), "-", '_') : NULL;
	const char *row = name ? module_row(rows, name) : NULL;

	if (name && !row) {
		refuse(error, ENOENT,
		       "no module %s is loaded; load it with modprobe, or look under kernel/ if it "
		       "is built in",
		       module);
		return NULL;
	}

	g_autofree char *key = row ? g_strdup_printf("module %.*s", (int)strcspn(row, "\n"), row)
				   : g_strconcat("kernel ", rows, NULL);
	return obtain(resolver,
		      (struct target){.ops = resolver->code_ops,
				      .key = key,
				      .name = name,
				      .kernel = resolver->kernel,
				      .file = -1},
		      error);
}

struct target *resolver_program_as(struct resolver *resolver, const char *key, int file,
				   const char *path, const char *root, GError **error)
{
	return obtain(resolver,
		      (struct target){.ops = resolver->code_ops,
				      .key = (char *)key,
				      .name = (char *)path,
				      .root = (char *)root,
				      .file = file},
		      error);
}

static char *file_version(int file, const struct stat *status)
{
	g_autofree char *identity = file_identity(file);

	return g_strdup_printf("program %jx-%s ", (uintmax_t)status->st_dev, identity);
}

/*
 * Whether any later change of the file will change its times. A write that is under way has set
 * them already, and a clock's tick can hold several. Only a lease tells that there is no writer.
 */
static bool is_settled(int file, const struct stat *status)
{
	if (time(NULL) - status->st_ctime <= COARSEST_FILE_TIME)
		return false;
	if (fcntl(file, F_SETLEASE, F_RDLCK) < 0)
		return errno != EAGAIN;
	fcntl(file, F_SETLEASE, F_UNLCK);
	return true;
}

static struct target *recent_version(struct resolver *resolver, const char *version)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);

	return take_recent(resolver, version, compare_version);
}

struct target *resolver_program(struct resolver *resolver, int file, const char *path,
				const char *root, GError **error)
{
	struct stat status;

	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
		refuse(error, ENOENT, "%s is not a regular file; name a program or a library",
		       path);
		return NULL;
	}

	g_autofree char *contents = file_version(file, &status);
	g_autofree char *version = g_strconcat(contents, root ?: "", " ", path, NULL);
	struct target *recent = recent_version(resolver, version);
	if (recent)
		return recent;

	int serial =
		is_settled(file, &status) ? 0 : g_atomic_int_add(&resolver->last_serial, 1) + 1;
	g_autofree char *key = g_strdup_printf("%d %s", serial, version);
	return obtain(resolver,
		      (struct target){.ops = resolver->code_ops,
				      .key = key,
				      .version = version,
				      .is_unsettled = serial,
				      .name = (char *)path,
				      .root = (char *)root,
				      .file = file},
		      error);
}

void resolver_forget_unsettled(struct resolver *resolver, int file)
{
	struct stat status = {0};

	fstat(file, &status);

	g_autofree char *contents = file_version(file, &status);
	/* Freed after the lock is released. */
	g_autoptr(GPtrArray) forgotten =
		g_ptr_array_new_with_free_func((GDestroyNotify)target_unref);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);

	for (const GList *link = resolver->recent.head; link; link = link->next) {
		struct target *target = link->data;

		if (target->is_unsettled && g_str_has_prefix(target->version, contents))
			g_ptr_array_add(forgotten, target);
	}
	for (unsigned i = 0; i < forgotten->len; i++)
		g_queue_remove(&resolver->recent, forgotten->pdata[i]);
}

/* This and the next keep the names of the kernel's addresses, so they change with the modules. */
struct target *resolver_tracepoints(struct resolver *resolver, const char *system, GError **error)
{
	g_autoptr(GPtrArray) systems = resolver_tracepoint_systems(resolver);
	g_autofree char *rows = module_rows();
	g_autofree char *key = g_strconcat("tracepoints ", system, " ", rows, NULL);

	if (!g_ptr_array_find_with_equal_func(systems, system, g_str_equal, NULL)) {
		refuse(error, ENOENT, "there are no tracepoints of a system %s; list tracepoint/",
		       system);
		return NULL;
	}
	return obtain(
		resolver,
		(struct target){
			.ops = &tracepoint_ops, .key = key, .name = (char *)system, .file = -1},
		error);
}

struct target *resolver_timers(struct resolver *resolver, GError **error)
{
	g_autofree char *rows = module_rows();
	g_autofree char *key = g_strconcat("timers ", rows, NULL);

	return obtain(resolver, (struct target){.ops = &timer_ops, .key = key, .file = -1}, error);
}

GPtrArray *resolver_modules(struct resolver *resolver)
{
	g_autofree char *rows = resolver->options.has_kprobes ? module_rows() : NULL;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	char *rest = rows;

	for (char *row; (row = next_line(&rest));)
		g_ptr_array_add(names, strsep(&row, " "));
	return names_sorted(names);
}

GPtrArray *resolver_tracepoint_systems(struct resolver *resolver)
{
	return tracepoint_systems(&resolver->options);
}

bool resolver_is_program(int file)
{
	Elf32_Ehdr header;

	if (pread(file, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;

	unsigned type = header.e_ident[EI_DATA] == ELFDATA2MSB ? GUINT16_FROM_BE(header.e_type)
							       : GUINT16_FROM_LE(header.e_type);
	return type == ET_EXEC || type == ET_DYN;
}
