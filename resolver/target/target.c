#include "resolver/target/target.h"

#include "resolver/browse/browser.h"
#include "resolver/common/file.h"
#include "resolver/target/address_table.h"
#include "resolver/target/target_kind.h"
#include "resolver/target/task_value.h"
#include "resolver/unwind/unwind_table.h"

#include <fcntl.h>

#define RELATED_KEPT 16

struct recent_related {
	char *function;
	enum relation relation;
	struct related *related;
};

static void recent_related_free(struct recent_related *recent)
{
	g_free(recent->function);
	related_unref(recent->related);
	g_free(recent);
}

struct target *target_new(const struct resolver_options *options, const struct target *pattern,
			  GError **error)
{
	int file = pattern->file < 0 ? -1 : fcntl(pattern->file, F_DUPFD_CLOEXEC, 0);

	if (file < 0 && pattern->file >= 0) {
		file_refuse(pattern->name, error);
		return NULL;
	}

	struct target *target = g_atomic_rc_box_new0(struct target);
	target->ops = pattern->ops;
	target->options = options;
	target->kernel = pattern->kernel;
	target->key = g_strdup(pattern->key);
	target->version = g_strdup(pattern->version);
	target->is_unsettled = pattern->is_unsettled;
	target->name = g_strdup(pattern->name);
	target->root = g_strdup(pattern->root);
	target->file = file;
	g_mutex_init(&target->lock);
	return target;
}

static void target_clear(struct target *target)
{
	g_clear_pointer(&target->listing, g_ptr_array_unref);
	g_queue_clear_full(&target->recent_related, (GDestroyNotify)recent_related_free);
	g_clear_pointer(&target->browser, browser_free);
	g_clear_pointer(&target->images, g_ptr_array_unref);
	g_clear_pointer(&target->address_table, g_bytes_unref);
	g_clear_pointer(&target->unwind_table, g_bytes_unref);
	inline_cache_clear(&target->inline_tables);
	owned_close(&target->file);
	g_free(target->key);
	g_free(target->version);
	g_free(target->name);
	g_free(target->root);
	g_mutex_clear(&target->lock);
}

struct target *target_ref(struct target *target)
{
	return g_atomic_rc_box_acquire(target);
}

void target_unref(struct target *target)
{
	g_atomic_rc_box_release_full(target, (GDestroyNotify)target_clear);
}

GPtrArray *target_list(struct target *target, GError **error)
{
	return target->ops->list(target, error);
}

static bool is_being_browsed(struct target *target, const char *function)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);
	const struct recent_related *latest = g_queue_peek_head(&target->recent_related);

	return latest && g_str_equal(latest->function, function);
}

/* `ls -l FUNC/callers` looks FUNC up again for each link. */
bool target_lookup(struct target *target, const char *function, GError **error)
{
	return is_being_browsed(target, function) || target->ops->lookup(target, function, error);
}

char *target_info(struct target *target, const char *function, GError **error)
{
	return target->ops->info(target, function, error);
}

char *target_lines(struct target *target, const char *function, GError **error)
{
	return target->ops->lines(target, function, error);
}

/* Takes the folder's entry out of the queue, or returns NULL. Needs the lock. */
static struct recent_related *take_related(struct target *target, const char *function,
					   enum relation relation)
{
	for (GList *link = target->recent_related.head; link; link = link->next) {
		struct recent_related *recent = link->data;

		if (recent->relation == relation && g_str_equal(recent->function, function)) {
			g_queue_delete_link(&target->recent_related, link);
			return recent;
		}
	}
	return NULL;
}

static void keep_related(struct target *target, const char *function, enum relation relation,
			 struct related *related)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);
	struct recent_related *old = take_related(target, function, relation);
	struct recent_related recent = {g_strdup(function), relation, related_ref(related)};

	if (!old && target->recent_related.length == RELATED_KEPT)
		old = g_queue_pop_tail(&target->recent_related);
	g_clear_pointer(&old, recent_related_free);
	g_queue_push_head(&target->recent_related, g_memdup2(&recent, sizeof(recent)));
}

struct related *target_related(struct target *target, const char *function, enum relation relation,
			       GError **error)
{
	g_autofree char *text = target->ops->related
					? target->ops->related(target, function, relation, error)
					: g_strdup("");
	struct related *related = text ? related_parse(text) : NULL;

	if (related)
		keep_related(target, function, relation, related);
	return related;
}

static char *recent_place(struct target *target, const char *function, enum relation relation,
			  const char *name)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);
	struct recent_related *recent = take_related(target, function, relation);

	if (!recent)
		return NULL;
	g_queue_push_head(&target->recent_related, recent);
	return g_strdup(g_tree_lookup(recent->related->places, name));
}

char *target_place_of(struct target *target, const char *function, enum relation relation,
		      const char *name, GError **error)
{
	char *place = recent_place(target, function, relation, name);
	owned(related) related = place ? NULL : target_related(target, function, relation, error);

	if (related && !(place = g_strdup(g_tree_lookup(related->places, name))))
		refuse(error, ENOENT, "%s is not among them; %s", name,
		       related->note ?: "list the folder");
	return place;
}

/* A tracepoint's or a timer's types are the kernel's. */
char *target_type(struct target *target, const char *function, const char *type, GError **error)
{
	if (target->ops->type)
		return target->ops->type(target, function, type, error);

	owned(target) kernel = target->options->kernel_target(target->options, error);
	return kernel ? kernel->ops->type(kernel, NULL, type, error) : NULL;
}

struct plan *target_plan(struct target *target, const char *function, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	owned(plan) plan = target->ops->plan(target, function, point,
					     wanted ?: &(struct wanted_fields){0}, error);

	if (!plan || !plan_has_task_words(plan))
		return g_steal_pointer(&plan);

	owned(target) kernel = target->options->kernel_target(target->options, error);
	return kernel && plan_fill_task_words(plan, kernel, error) ? g_steal_pointer(&plan) : NULL;
}

static bool load_address_table(struct target *target, bool is_hurried, GError **error)
{
	if (g_atomic_pointer_get(&target->address_table) || !target->ops->address_table)
		return true;

	GBytes *block = target->ops->address_table(target, is_hurried, error);
	if (block && !g_atomic_pointer_compare_and_exchange(&target->address_table, NULL, block))
		g_bytes_unref(block);
	return block;
}

bool target_prepare_names(struct target *target, GError **error)
{
	return load_address_table(target, false, error);
}

static const struct address_table *address_table_of(struct target *target)
{
	if (!g_atomic_int_get(&target->has_tried_address_table)) {
		load_address_table(target, true, NULL);
		g_atomic_int_set(&target->has_tried_address_table, true);
	}
	return address_table_in(g_atomic_pointer_get(&target->address_table));
}

const char *target_symbolize(struct target *target, uint64_t address, uint64_t *offset)
{
	return address_table_name(address_table_of(target), address, offset);
}

bool target_is_in_vmlinux(struct target *kernel, uint64_t address)
{
	return address_table_is_in_vmlinux(address_table_of(kernel), address);
}

bool target_has_symbol(struct target *target, const char *name)
{
	return address_table_has_name(address_table_of(target), name);
}

bool target_file_offset(struct target *target, uint64_t address, uint64_t known_address,
			uint64_t known_offset, uint64_t *file_offset)
{
	return address_table_file_offset(address_table_of(target), address, known_address,
					 known_offset, file_offset);
}

const struct unwind_rule *target_unwind_rule(struct target *program, uint64_t file_offset)
{
	if (!g_atomic_pointer_get(&program->unwind_table)) {
		GBytes *block = program->ops->unwind_table(program, NULL) ?: g_bytes_new(NULL, 0);

		if (!g_atomic_pointer_compare_and_exchange(&program->unwind_table, NULL, block))
			g_bytes_unref(block);
	}
	return unwind_table_rule(g_atomic_pointer_get(&program->unwind_table), file_offset);
}

bool target_link_address(struct target *program, uint64_t file_offset, uint64_t *address)
{
	return address_table_link_address(address_table_of(program), file_offset, address);
}

/* A file that has failed once is not tried again, as that may have taken seconds. */
static GBytes *inline_table_of(struct target *program, uint64_t window)
{
	g_mutex_lock(&program->lock);
	GBytes *block = inline_cache_find(&program->inline_tables, window);
	g_mutex_unlock(&program->lock);

	if (block || g_atomic_int_get(&program->lacks_inline_tables))
		return block;
	block = program->ops->inline_table(program, window, NULL);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&program->lock);
	if (block)
		inline_cache_add(&program->inline_tables, window, block);
	else
		g_atomic_int_set(&program->lacks_inline_tables, true);
	return block;
}

/* The unwind table counts the byte before such code as its own. */
bool target_precedes_trampoline(struct target *program, uint64_t file_offset)
{
	enum unwind_kind kind = target_unwind_rule(program, file_offset)->kind;
	uint64_t distance;

	return (kind == UNWIND_SIGNAL || kind == UNWIND_OUTERMOST) &&
	       target_unwind_rule(program, file_offset - 1)->kind != kind &&
	       target_unwind_rule(program, file_offset + 1)->kind == kind &&
	       (!target_symbolize(program, file_offset + 1, &distance) || !distance);
}

GPtrArray *target_symbolize_frames(struct target *program, uint64_t file_offset)
{
	uint64_t address;
	const char *function = target_symbolize(program, file_offset, &address);

	if (!function || !target_link_address(program, file_offset, &address))
		return NULL;

	g_autoptr(GBytes) block = inline_table_of(program, address - address % INLINE_WINDOW);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	if (block)
		inline_table_add_names(block, address, names);
	g_ptr_array_add(names, g_strdup(function));
	return names;
}

GBytes *kernel_address_table(struct target *target, bool is_hurried, GError **error)
{
	owned(target) kernel = target->options->kernel_target(target->options, error);

	return kernel ? kernel->ops->address_table(kernel, is_hurried, error) : NULL;
}

bool plan_shows_symbols(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const GPtrArray *fields = ((const struct site *)plan->sites->pdata[i])->fields;

		for (unsigned j = 0; j < fields->len; j++)
			if (((const struct field *)fields->pdata[j])->kind == FIELD_SYMBOL)
				return true;
	}
	return false;
}
