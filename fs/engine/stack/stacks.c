#include "fs/engine/stack/stacks.h"

#include "fs/engine/sideband/task_feed.h"
#include "fs/engine/stack/named_stacks.h"
#include "fs/engine/unwind/user_frames.h"
#include "fs/stack/user_text.h"

struct stacks {
	const struct engine *engine;
	const struct plan *plan;
	struct kernel_names *kernel; /* NULL without the kernel's frames */
	struct stack_namer *namer;
	struct task_feed *feed; /* these two are NULL without user frames */
	struct unwinder *unwinder;
	struct target *program; /* or NULL; held only so that it stays read */
	struct named_stacks *named;
	GString *user;	       /* the latest that had to be named */
	GString *at_beginning; /* the latest call's stack there */
};

static bool is_of_start(const struct stacks *stacks)
{
	return stacks->plan->wants_stack;
}

/* The plan's own descriptor has the probe's lease, which the resolver would give up. */
static void prepare_program(struct stacks *stacks, struct resolver *resolver)
{
	const struct site *site = stacks->plan->sites->pdata[0];
	owned_fd file = reopen_regular(stacks->plan->file);
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
	g_autofree char *path = g_file_read_link(link, NULL);

	if (!path || !(stacks->program = resolver_program(resolver, file, path, NULL, NULL)))
		return;
	target_unwind_rule(stacks->program, site->file_offset);

	GPtrArray *frames = target_symbolize_frames(stacks->program, site->file_offset);
	g_clear_pointer(&frames, g_ptr_array_unref);
}

/*
 * A flood would fill the rings while a file is first read. Two are likely to be in each stack: the
 * one that is probed, and the C library that the daemon has too.
 */
static void prepare_names(struct stacks *stacks, struct resolver *resolver)
{
	bool is_known;

	tasks_name_frame(task_feed_hold(stacks->feed, 0, &is_known), getpid(), (uintptr_t)getpid);
	task_feed_let_go(stacks->feed);
	if (stacks->plan->kind == PLAN_PROGRAM)
		prepare_program(stacks, resolver);
}

struct stacks *stacks_new(struct engine *engine, const struct plan *plan, enum stack_kind kind,
			  const struct scope *scope, struct resolver *resolver, GError **error)
{
	owned(stacks) stacks = g_new(struct stacks, 1);
	struct kernel_names *kernel = (kind & STACK_KERNEL) && plan->kind != PLAN_PROGRAM
					      ? kernel_names_new(resolver, NULL)
					      : NULL;

	*stacks = (struct stacks){
		.engine = engine,
		.plan = plan,
		.kernel = kernel,
		.namer = stack_namer_new(plan, kernel),
		.named = named_stacks_new(),
		.user = g_string_new(NULL),
		.at_beginning = g_string_new(NULL),
	};
	if ((kind & STACK_USER) &&
	    (!(stacks->unwinder = unwinder_join(engine, scope, resolver, error)) ||
	     !(stacks->feed = task_feed_new(engine, scope, resolver, is_of_start(stacks), error))))
		return NULL;
	if (stacks->feed)
		prepare_names(stacks, resolver);
	return g_steal_pointer(&stacks);
}

void stacks_free(struct stacks *stacks)
{
	g_clear_pointer(&stacks->feed, task_feed_free);
	g_clear_pointer(&stacks->unwinder, unwinder_leave);
	named_stacks_free(stacks->named);
	g_clear_pointer(&stacks->program, target_unref);
	stack_namer_free(stacks->namer);
	g_clear_pointer(&stacks->kernel, kernel_names_free);
	g_string_free(stacks->user, TRUE);
	g_string_free(stacks->at_beginning, TRUE);
	g_free(stacks);
}

const struct unwinder *stacks_unwinder(const struct stacks *stacks)
{
	return stacks->unwinder;
}

const char *stacks_blind_spot(const struct stacks *stacks)
{
	return stack_blind_spot(stacks->namer);
}

bool stacks_need_reader(const struct stacks *stacks)
{
	return stacks->feed;
}

static struct call_chain chain_of(const struct stacks *stacks, struct stack_sample sample,
				  pid_t pid)
{
	const struct stack_header *stack = sample.stack;
	const uint64_t *frames = (const uint64_t *)(stack + 1);

	return (struct call_chain){
		.site = record_site(sample.header),
		.pid = pid,
		.time = sample.header->time + stacks->engine->clock_offset,
		.kernel = {frames, stack->kernel_frames, stack->flags & STACK_LACKS_KERNEL,
			   stack->kernel_frames == MOST_KERNEL_FRAMES},
		.has_caller = stack->flags & STACK_HAS_CALLER,
		.caller = stack->caller,
	};
}

static const char *name_walked(struct stacks *stacks, struct tasks *tasks,
			       const struct stack_header *stack, struct call_chain chain)
{
	struct stack_identity identity = {tasks_version(tasks, chain.pid), chain.site,
					  stack->user_frames,
					  chain.kernel.addresses + chain.kernel.length};
	bool can_recur = identity.version && !stack->copy;
	const char *text = can_recur ? named_stacks_find(stacks->named, &identity) : NULL;
	struct user_frames frames;

	if (text)
		return text;
	user_frames_read(&frames, stacks->unwinder, stack, tasks, chain.pid);
	chain.user = frames.list;
	user_text_write(stacks->user, stacks->plan, tasks, &chain);
	if (can_recur && !frames.had_wrong_rule)
		named_stacks_add(stacks->named, &identity, stacks->user->str);
	return stacks->user->str;
}

static const char *name_user_frames(struct stacks *stacks, struct stack_sample hit)
{
	uint64_t time = hit.header->time + stacks->engine->clock_offset;
	bool is_known;
	struct tasks *tasks = task_feed_hold(stacks->feed, time, &is_known);
	pid_t pid = is_known || is_of_start(stacks) ? (pid_t)hit.stack->pid : 0;

	if (is_of_start(stacks))
		tasks_look_back(tasks, time);

	const char *text = name_walked(stacks, tasks, hit.stack, chain_of(stacks, hit, pid));
	task_feed_let_go(stacks->feed);
	return text;
}

/* A return probe can end the kernel's walk, and then a call's beginning has seen further. */
const char *stacks_name(struct stacks *stacks, struct stack_sample hit, struct stack_sample begin)
{
	const char *user = stacks->feed ? name_user_frames(stacks, hit) : "";
	struct call_chain chain = chain_of(stacks, hit, 0);
	unsigned at_beginning = 0, at_end;

	if (stacks->plan->kind == PLAN_PROGRAM)
		return user;
	if (begin.stack && begin.stack->kernel_frames) {
		struct call_chain first = chain_of(stacks, begin, 0);

		g_string_assign(stacks->at_beginning,
				stack_name(stacks->namer, user, &first, &at_beginning));
	}

	const char *text = stack_name(stacks->namer, user, &chain, &at_end);
	return at_beginning > at_end ? stacks->at_beginning->str : text;
}

/* A return address is named by the byte before it. */
static void watch_kernel_frames(const struct stacks *stacks, const struct call_chain *chain,
				uint32_t slot)
{
	for (size_t i = 0; i < chain->kernel.length; i++)
		kernel_names_watch(stacks->kernel, slot, chain->kernel.addresses[i] - (i > 0),
				   chain->time);
	if (chain->has_caller)
		kernel_names_watch(stacks->kernel, slot, chain->caller - 1, chain->time);
}

void stacks_watch(struct stacks *stacks, struct stack_sample sample, uint32_t slot)
{
	struct call_chain chain = chain_of(stacks, sample, (pid_t)sample.stack->pid);
	struct user_frames frames;
	bool is_known;

	if (stacks->kernel)
		watch_kernel_frames(stacks, &chain, slot);
	if (!stacks->feed)
		return;

	struct tasks *tasks = task_feed_hold(stacks->feed, 0, &is_known);
	struct watched_stacks *watched = task_feed_watched(stacks->feed);
	uint64_t time = sample.header->time + stacks->engine->clock_offset;

	if (is_of_start(stacks))
		tasks_look_back(tasks, time);
	user_frames_read(&frames, stacks->unwinder, sample.stack, tasks, chain.pid);
	chain.user = frames.list;
	watched_stacks_add(watched, tasks, slot, &chain);
	if (is_of_start(stacks)) {
		tasks_look_back(tasks, TASKS_PRESENT);
		watched_stacks_catch_up(watched, tasks, slot, chain.pid, time);
	}
	task_feed_let_go(stacks->feed);
}

bool stacks_had_changed(struct stacks *stacks, uint32_t slot, uint64_t time)
{
	bool is_known;

	if (stacks->kernel &&
	    kernel_names_had_changed(stacks->kernel, slot, time + stacks->engine->clock_offset))
		return true;
	if (!stacks->feed)
		return false;
	task_feed_hold(stacks->feed, time + stacks->engine->clock_offset, &is_known);

	bool had_changed = watched_stacks_had_changed(task_feed_watched(stacks->feed), slot,
						      time + stacks->engine->clock_offset);
	task_feed_let_go(stacks->feed);
	return had_changed;
}

void stacks_stop_watching(struct stacks *stacks, uint32_t first_slot, uint32_t slots)
{
	bool is_known;

	if (stacks->kernel)
		kernel_names_stop_watching(stacks->kernel, first_slot, slots);
	if (!stacks->feed)
		return;
	task_feed_hold(stacks->feed, 0, &is_known);
	watched_stacks_remove(task_feed_watched(stacks->feed), first_slot, slots);
	task_feed_let_go(stacks->feed);
}
