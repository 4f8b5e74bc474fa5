/*
 * The kernel's walk of a stack is often wrong at the innermost end, which is where the probe is. At
 * a function's entry there is no frame yet, so a walk by frame pointers skips the caller. At a
 * return the function has gone already. A return probe has replaced a return address with that of
 * its trampoline. And where the walk includes the link register, that may be stale.
 *
 * This file mends those frames from what the plan knows of the site, and then names each.
 */
#include "fs/stack/stack.h"

#include "arch/machines.h"

#define UPROBE_TRAMPOLINE "[uprobes]"
#define NOT_TAKEN "[unavailable]"
#define KERNEL_ADDRESS_BIT 55 /* arm64 signs an address in the bits around it */

struct stack_frame {
	uint64_t address;
	bool in_kernel;
	bool is_link;	  /* the link register, which is stale once a function has a frame */
	const char *name; /* if known already */
};

struct stack_namer {
	const struct plan *plan;
	struct kernel_names *kernel;
	bool has_orc; /* x86's unwinder that goes by tables, which are right at every instruction */
	bool *skips_caller; /* for each site: the kernel's walk was seen to */
	GArray *frames;	    /* struct stack_frame, innermost first */
	GString *text;
};

/* The naming of one stack. */
struct stack_walk {
	struct stack_namer *namer;
	struct tasks *tasks;
	pid_t pid;
	uint64_t time;
};

struct stack_namer *stack_namer_new(const struct plan *plan, struct kernel_names *kernel)
{
	struct stack_namer *namer = g_new0(struct stack_namer, 1);

	namer->plan = plan;
	namer->skips_caller = g_new0(bool, plan->sites->len);
	namer->frames = g_array_new(FALSE, FALSE, sizeof(struct stack_frame));
	namer->text = g_string_new(NULL);
	namer->kernel = kernel;
	namer->has_orc = kernel && kernel_names_have(kernel, "unwind_module_init");
	return namer;
}

/* The trampoline was renamed when the unwinders learnt to see through it. */
const char *stack_blind_spot(const struct stack_namer *namer)
{
	return namer->kernel && kernel_names_have(namer->kernel, "kretprobe_trampoline")
		       ? "before Linux 5.16, a return probe on a function hides its callers from "
			 "other kernel stacks, which show [unknown] there; a call probe's own "
			 "stack has them"
		       : NULL;
}

void stack_namer_free(struct stack_namer *namer)
{
	g_free(namer->skips_caller);
	g_array_unref(namer->frames);
	g_string_free(namer->text, TRUE);
	g_free(namer);
}

/* A return address may lie just past its function's end, so callers are looked up one byte back. */
static void add_frames(GArray *frames, const struct address_list *list, bool in_kernel)
{
	unsigned depth = 0;

	if (list->has_failed)
		g_array_append_val(
			frames, ((struct stack_frame){.in_kernel = in_kernel, .name = NOT_TAKEN}));
	for (size_t i = 0; i < list->length; i++) {
		if (!list->addresses[i])
			continue;

		struct stack_frame frame = {
			.address = list->addresses[i] - (depth > 0),
			.in_kernel = in_kernel,
			.is_link = depth == 1 && arch_running()->stacks_hold_link,
		};
		g_array_append_val(frames, frame);
		depth++;
	}
}

/*
 * A pending return probe, or the function graph tracer, has put its trampoline in the place of a
 * return address. For a program, that is the start of a mapping that the kernel has added.
 */
static bool is_trampoline(const struct stack_walk *walk, const struct stack_frame *frame)
{
	uint64_t address = frame->address + 1;
	uint64_t offset;

	if (frame->name)
		return false;
	if (!frame->in_kernel)
		return address % getpagesize() == 0 &&
		       tasks_maps_at(walk->tasks, walk->pid, address, UPROBE_TRAMPOLINE);

	struct kernel_names *kernel = walk->namer->kernel;
	const char *name = kernel ? kernel_names_find(kernel, address, walk->time, &offset) : NULL;
	return name && !offset &&
	       (g_str_has_suffix(name, "_trampoline") || strcmp(name, "return_to_handler") == 0);
}

static void add_returning_function(const struct stack_walk *walk, const struct site *site,
				   struct stack_frame caller)
{
	GArray *frames = walk->namer->frames;
	struct stack_frame *first = &g_array_index(frames, struct stack_frame, 0);
	struct stack_frame function = {.in_kernel = caller.in_kernel, .name = site->function};

	first->address--;
	if (frames->len > 1 && first[1].is_link)
		g_array_remove_index(frames, 1);

	/* Before Linux 5.16 the walk starts in the trampoline, and ORC gets no further. */
	if (caller.in_kernel && is_trampoline(walk, first)) {
		if (walk->namer->has_orc)
			g_array_prepend_val(frames, caller);
		else
			*first = caller;
	}
	g_array_prepend_val(frames, function);
}

/*
 * A walk by frame pointers skips the caller, but some kernels put it in themselves. In a recursion
 * the caller's caller looks the same, so what an earlier hit showed is remembered. A trampoline
 * shows nothing, as the kernel may have put the true caller in its place.
 */
static void add_skipped_caller(const struct stack_walk *walk, unsigned site,
			       struct stack_frame caller)
{
	struct stack_namer *namer = walk->namer;
	struct stack_frame *frames = &g_array_index(namer->frames, struct stack_frame, 0);
	bool is_missing = namer->frames->len < 2 || frames[1].address != caller.address;

	if (namer->frames->len > 1)
		frames[1].is_link = false;
	if (is_missing && !is_trampoline(walk, &caller))
		namer->skips_caller[site] = true;
	if (is_missing || namer->skips_caller[site])
		g_array_insert_val(namer->frames, 1, caller);
}

/* Makes the innermost frames the probed function and its caller, whatever the kind of site. */
static void mend_innermost(const struct stack_walk *walk, const struct call_chain *chain)
{
	struct stack_namer *namer = walk->namer;
	const struct plan *plan = namer->plan;
	const struct site *site = plan->sites->pdata[chain->site];
	struct stack_frame caller = {.in_kernel = plan->kind == PLAN_KERNEL};

	if (!namer->frames->len || chain->kernel.has_failed ||
	    g_array_index(namer->frames, struct stack_frame, 0).in_kernel != caller.in_kernel)
		return;
	caller.address = chain->caller - 1;
	namer->skips_caller[chain->site] |= chain->skips_caller;
	if (site->on_return)
		add_returning_function(walk, site, caller);
	else if (chain->has_caller && !namer->has_orc)
		add_skipped_caller(walk, chain->site, caller);
	if (site->is_in_caller)
		g_array_prepend_val(namer->frames, ((struct stack_frame){.name = site->function}));
}

static const char *kernel_function(const struct stack_walk *walk, const struct stack_frame *frame)
{
	struct kernel_names *kernel = walk->namer->kernel;
	uint64_t offset;
	const char *next = kernel_names_find(kernel, frame->address + 1, walk->time, &offset);

	if (next && offset)
		return next;
	return is_trampoline(walk, frame)
		       ? NULL
		       : kernel_names_find(kernel, frame->address, walk->time, &offset);
}

/* A tracepoint calls its handlers through functions that are named after it. */
static void drop_tracing_frames(const struct stack_walk *walk)
{
	GArray *frames = walk->namer->frames;

	while (walk->namer->kernel && frames->len) {
		const struct stack_frame *frame = &g_array_index(frames, struct stack_frame, 0);
		const char *name =
			frame->in_kernel && !frame->name ? kernel_function(walk, frame) : NULL;

		if (!name || !(g_str_has_prefix(name, "__traceiter_") ||
			       g_str_has_prefix(name, "perf_trace_")))
			break;
		g_array_remove_index(frames, 0);
	}
}

static void name_frame(const struct stack_walk *walk, const struct stack_frame *frame,
		       GString *text)
{
	const char *name = frame->name;

	if (!name && frame->in_kernel && walk->namer->kernel)
		name = kernel_function(walk, frame);
	else if (is_trampoline(walk, frame))
		name = UPROBE_TRAMPOLINE;
	if (name || frame->in_kernel)
		g_string_append(text, name ? name : "[unknown]");
	else
		tasks_name_address(walk->tasks, walk->pid, frame->address, text);
}

static bool have_same_name(const struct stack_walk *walk, const struct stack_frame *first,
			   const struct stack_frame *second)
{
	g_autoptr(GString) one = g_string_new(NULL);
	g_autoptr(GString) other = g_string_new(NULL);

	name_frame(walk, first, one);
	name_frame(walk, second, other);
	return g_string_equal(one, other);
}

/* A link register counts for the mode that was interrupted, which the stack may not show. */
static void add_interrupted_caller(const struct stack_walk *walk, const struct call_chain *chain)
{
	GArray *frames = walk->namer->frames;
	const struct stack_frame *first = &g_array_index(frames, struct stack_frame, 0);
	struct stack_frame called = {.address = chain->called};
	struct stack_frame caller = {
		.address = chain->caller - 1,
		.in_kernel = chain->caller >> KERNEL_ADDRESS_BIT & 1,
		.is_link = walk->namer->plan->arch->link_register != NO_REGISTER,
	};

	if (chain->has_caller && !first->name && first->in_kernel == caller.in_kernel &&
	    (caller.is_link || have_same_name(walk, first, &called)))
		g_array_insert_val(frames, 1, caller);
}

/*
 * A stale link register repeats the next frame, or is left from the function's own last call: it
 * points into the function, or at the trampoline of a return probe.
 */
static bool is_stale_link(const struct stack_walk *walk, unsigned index)
{
	const struct stack_namer *namer = walk->namer;
	const struct stack_frame *frame = &g_array_index(namer->frames, struct stack_frame, index);

	if (!frame->is_link || !index)
		return false;
	if (index + 1 < namer->frames->len && frame[1].address == frame->address)
		return true;

	g_autoptr(GString) own = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);

	name_frame(walk, frame, own);
	name_frame(walk, frame - 1, inner);
	return g_string_equal(own, inner) || strcmp(own->str, "[unknown]") == 0 ||
	       is_trampoline(walk, frame);
}

const char *stack_name(struct stack_namer *namer, struct tasks *tasks,
		       const struct call_chain *chain, unsigned *kernel_frames)
{
	struct stack_walk walk = {namer, tasks, chain->pid, chain->time};

	g_array_set_size(namer->frames, 0);
	add_frames(namer->frames, &chain->kernel, true);
	add_frames(namer->frames, &chain->user, false);
	if (namer->plan->kind == PLAN_TRACEPOINT)
		drop_tracing_frames(&walk);
	else if (namer->plan->kind == PLAN_TIMER && namer->frames->len)
		add_interrupted_caller(&walk, chain);
	else
		mend_innermost(&walk, chain);
	*kernel_frames = 0;
	g_string_truncate(namer->text, 0);
	for (unsigned i = namer->frames->len; i-- > 0;) {
		const struct stack_frame *frame =
			&g_array_index(namer->frames, struct stack_frame, i);
		size_t start = namer->text->len;

		if (is_stale_link(&walk, i))
			continue;
		*kernel_frames += frame->in_kernel;
		name_frame(&walk, frame, namer->text);
		for (char *at; (at = strchr(namer->text->str + start, ';'));) {
			*at = 'B';
			g_string_insert(namer->text, at - namer->text->str, "%3");
		}
		if (i)
			g_string_append_c(namer->text, ';');
	}
	return namer->text->str;
}
