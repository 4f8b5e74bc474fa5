#include "fs/engine/stack/stacks.h"

#include "fs/engine/stack/task_feed.h"
#include "fs/engine/stack/walked_frames.h"

#include <sys/auxv.h>

struct stacks {
	const struct engine *engine;
	const struct plan *plan;
	struct kernel_names *kernel; /* NULL without the kernel's frames */
	struct stack_namer *namer;
	struct task_feed *feed; /* NULL without user frames */
	uint64_t address_bits;	/* of a program's return address */
	GString *at_beginning;	/* the latest call's stack there */
};

/* A signature takes the bits that no address has. Any process's first stack is at the top. */
static uint64_t address_bits(const struct arch *arch)
{
	return arch->signs_returns ? UINT64_MAX >> __builtin_clzll(getauxval(AT_RANDOM))
				   : UINT64_MAX;
}

static bool is_of_start(const struct stacks *stacks)
{
	return stacks->plan->wants_stack;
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
		.address_bits = plan->kind == PLAN_PROGRAM ? address_bits(plan->arch) : UINT64_MAX,
		.at_beginning = g_string_new(NULL),
	};
	if ((kind & STACK_USER) &&
	    !(stacks->feed = task_feed_new(engine, scope, resolver, is_of_start(stacks), error)))
		return NULL;
	return g_steal_pointer(&stacks);
}

void stacks_free(struct stacks *stacks)
{
	g_clear_pointer(&stacks->feed, task_feed_free);
	stack_namer_free(stacks->namer);
	g_clear_pointer(&stacks->kernel, kernel_names_free);
	g_string_free(stacks->at_beginning, TRUE);
	g_free(stacks);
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
		.kernel = {frames, stack->kernel_frames, stack->flags & STACK_LACKS_KERNEL},
		.user = {frames + stack->kernel_frames, stack->user_frames,
			 stack->flags & STACK_LACKS_USER},
		.has_caller = stack->flags & STACK_HAS_CALLER,
		.caller = stack->caller,
		.called = stack->restored_frames ? frames[stack->kernel_frames + stack->user_frames]
						 : 0,
	};
}

static void take_walked_frames(const struct stacks *stacks, struct stack_sample sample,
			       struct walked_frames *frames, struct call_chain *chain)
{
	walked_frames_read(frames, sample.stack, stacks->address_bits);
	chain->user = (struct address_list){frames->addresses, frames->length, false};
	chain->caller = frames->caller;
}

static const char *name_in_program(struct stacks *stacks, struct tasks *tasks,
				   struct stack_sample hit, pid_t pid)
{
	struct call_chain chain = chain_of(stacks, hit, pid);
	struct walked_frames frames;
	unsigned kernel_frames;

	take_walked_frames(stacks, hit, &frames, &chain);
	chain.skips_caller = !stacks->plan->arch->stacks_hold_link;
	return stack_name(stacks->namer, tasks, &chain, &kernel_frames);
}

/* A return probe can end the kernel's walk, and then a call's beginning has seen further. */
static const char *name_in_kernel(struct stacks *stacks, struct tasks *tasks,
				  struct stack_sample hit, struct stack_sample begin, pid_t pid)
{
	struct call_chain chain = chain_of(stacks, hit, pid);
	unsigned at_beginning = 0, at_end;

	if (begin.stack && begin.stack->kernel_frames) {
		struct call_chain first = chain_of(stacks, begin, pid);

		first.user = chain.user;
		g_string_assign(stacks->at_beginning,
				stack_name(stacks->namer, tasks, &first, &at_beginning));
	}

	const char *text = stack_name(stacks->namer, tasks, &chain, &at_end);
	return at_beginning > at_end ? stacks->at_beginning->str : text;
}

const char *stacks_name(struct stacks *stacks, struct stack_sample hit, struct stack_sample begin)
{
	uint64_t time = hit.header->time + stacks->engine->clock_offset;
	bool is_known = false;
	struct tasks *tasks = stacks->feed ? task_feed_hold(stacks->feed, time, &is_known) : NULL;
	bool looks_back = tasks && is_of_start(stacks);
	pid_t pid = is_known || looks_back ? (pid_t)hit.stack->pid : 0;

	if (looks_back)
		tasks_look_back(tasks, time);

	const char *text = stacks->plan->kind == PLAN_PROGRAM
				   ? name_in_program(stacks, tasks, hit, pid)
				   : name_in_kernel(stacks, tasks, hit, begin, pid);

	if (tasks)
		task_feed_let_go(stacks->feed);
	return text;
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
	struct walked_frames frames;
	bool is_known;

	if (stacks->kernel)
		watch_kernel_frames(stacks, &chain, slot);
	if (!stacks->feed)
		return;
	if (stacks->plan->kind == PLAN_PROGRAM)
		take_walked_frames(stacks, sample, &frames, &chain);

	struct tasks *tasks = task_feed_hold(stacks->feed, 0, &is_known);
	struct watched_stacks *watched = task_feed_watched(stacks->feed);
	uint64_t time = sample.header->time + stacks->engine->clock_offset;

	if (is_of_start(stacks))
		tasks_look_back(tasks, time);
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
