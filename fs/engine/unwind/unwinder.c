#include "fs/engine/unwind/unwinder.h"

#include "arch/machines.h"
#include "fs/engine/sideband/task_feed.h"
#include "fs/record/record.h"
#include "fs/system/comm.h"

/* The walk of one copy. */
struct copy_walk {
	struct rule_cache *cache;
	struct tasks *tasks;
	pid_t pid;
	struct hit_copy *copy;
	struct frame_registers *frame;
};

static void cache_rule(const struct copy_walk *walk, const struct cached_rule *rule)
{
	rule_cache_add(walk->cache,
		       (struct rule_key){walk->copy->walk.salt, walk->frame->of[UNWOUND_PC]}, rule);
}

/* The list also has the calls that longjmp has left, and each of a chain of tail calls. */
static bool pass_trampoline(const struct copy_walk *walk)
{
	const struct walk *sent = &walk->copy->walk;
	uint64_t *registers = walk->frame->of;
	struct cached_rule rule = cached_rule_of_trampoline();

	for (size_t i = 0; i < sent->returns_size / sizeof(*sent->returns); i++) {
		if (registers[UNWOUND_SP] - sent->returns[i].stack >
		    arch_entry_frame_size(arch_running()))
			continue;
		cache_rule(walk, &rule);
		registers[UNWOUND_PC] = (sent->returns[i].address - 1) & rule.address_bits;
		return true;
	}
	return false;
}

static bool step(const struct copy_walk *walk)
{
	uint64_t address = walk->frame->of[UNWOUND_PC];

	if (tasks_is_trampoline(walk->tasks, walk->pid, address + 1) && pass_trampoline(walk))
		return true;

	const struct unwind_rule *rule = tasks_unwind_rule(walk->tasks, walk->pid, address);
	struct cached_rule cached;

	if (cached_rule_of(rule, &cached))
		cache_rule(walk, &cached);
	return cached.address_bits && unwind_step(rule, &walk->copy->stack, walk->frame);
}

static struct outer_frames *walk_copy(const struct copy_walk *walk)
{
	struct hit_copy *copy = walk->copy;
	uint64_t addresses[MOST_USER_FRAMES];
	unsigned length = 0;

	while (step(walk) && copy->walk.depth + 1 + length < MOST_USER_FRAMES) {
		addresses[length++] = walk->frame->of[UNWOUND_PC];
		g_clear_pointer(&copy->stack.registers, g_free);
	}

	size_t bytes = length * sizeof(*addresses);
	struct outer_frames *frames = g_atomic_rc_box_alloc(sizeof(*frames) + bytes);

	*frames = (struct outer_frames){copy->walk.header.copy, length};
	memcpy(frames->addresses, addresses, bytes);
	return frames;
}

static struct outer_frames *unwind(struct unwinder *unwinder, struct hit_copy *copy)
{
	uint64_t time = copy->walk.time + unwinder->engine->clock_offset;
	bool is_known;
	struct tasks *tasks = task_feed_hold(unwinder->feed, time, &is_known);

	/* Another CPU's copy of a later hit may have come first. */
	tasks_look_back(tasks, time);

	struct outer_frames *frames = walk_copy(&(struct copy_walk){
		unwinder->cache, tasks, (pid_t)copy->walk.pid, copy, &copy->walk.sources.frame});
	task_feed_let_go(unwinder->feed);
	return frames;
}

/* Most programs have the C library that the daemon has. Asking for that also starts the parser. */
static void prepare_files(struct unwinder *unwinder, const struct scope *scope)
{
	g_autoptr(GArray) processes = scope && scope->pid ? scope_processes(scope) : NULL;
	bool is_known;
	struct tasks *tasks =
		task_feed_hold(unwinder->feed, processes ? record_clock() : 0, &is_known);

	tasks_open_files(tasks, processes);
	tasks_unwind_rule(tasks, getpid(), (uintptr_t)getpid);
	task_feed_let_go(unwinder->feed);
}

static gpointer run(gpointer data)
{
	struct unwinder *unwinder = data;

	for (struct hit_copy *copy; (copy = stack_copies_next(unwinder->copies));)
		stack_copies_finish(unwinder->copies, unwind(unwinder, copy));
	return NULL;
}

static void unwinder_free(struct unwinder *unwinder)
{
	if (unwinder->thread) {
		stack_copies_stop(unwinder->copies);
		g_thread_join(unwinder->thread);
	}
	g_clear_pointer(&unwinder->feed, task_feed_free);
	g_clear_pointer(&unwinder->copies, stack_copies_free);
	g_clear_pointer(&unwinder->cache, rule_cache_free);
	g_free(unwinder);
}

DEFINE_OWNED(unwinder, unwinder_free)

static struct unwinder *unwinder_new(struct engine *engine, struct resolver *resolver,
				     GError **error)
{
	if (!engine->user_layout && !(engine->user_layout = user_layout_find(engine, error)))
		return NULL;

	owned(unwinder) unwinder = g_new(struct unwinder, 1);
	*unwinder = (struct unwinder){
		.engine = engine, .resolver = resolver, .layout = engine->user_layout};
	if (!(unwinder->cache = rule_cache_new(error)) ||
	    !(unwinder->copies = stack_copies_new(error)) ||
	    !(unwinder->feed = task_feed_new(engine, NULL, resolver, true, error)))
		return NULL;
	unwinder->thread = g_thread_new(DAEMON_COMM, run, unwinder);
	return g_steal_pointer(&unwinder);
}

struct unwinder *unwinder_join(struct engine *engine, const struct scope *scope,
			       struct resolver *resolver, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->unwinder_lock);

	if (!engine->unwinder && !(engine->unwinder = unwinder_new(engine, resolver, error)))
		return NULL;
	engine->unwinder->users++;
	prepare_files(engine->unwinder, scope);
	return engine->unwinder;
}

void unwinder_leave(struct unwinder *unwinder)
{
	struct engine *engine = unwinder->engine;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->unwinder_lock);

	if (--unwinder->users)
		return;
	resolver_forget_stacks(unwinder->resolver);
	g_clear_pointer(&engine->unwinder, unwinder_free);
}
