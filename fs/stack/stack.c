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
#include "fs/stack/mapped_file.h"

#define NOT_TAKEN "[unavailable]"
#define KERNEL_ADDRESS_BIT 55 /* arm64 signs an address in the bits around it */

/* One of the kernel's. */
struct stack_frame {
	uint64_t address;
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
static void add_frames(GArray *frames, const struct address_list *list)
{
	unsigned depth = 0;

	if (list->has_failed)
		g_array_append_val(frames, ((struct stack_frame){.name = NOT_TAKEN}));
	for (size_t i = 0; i < list->length; i++) {
		if (!list->addresses[i])
			continue;

		struct stack_frame frame = {
			.address = list->addresses[i] - (depth > 0),
			.is_link = depth == 1 && arch_running()->stacks_hold_link,
		};
		g_array_append_val(frames, frame);
		depth++;
	}
	if (list->is_cut)
		g_array_append_val(frames, ((struct stack_frame){.name = CUT_SHORT}));
}

/* A pending return probe, or the function graph tracer, has put it in a return address's place. */
static bool is_trampoline(const struct stack_walk *walk, const struct stack_frame *frame)
{
	uint64_t address = frame->address + 1;
	uint64_t offset;

	if (frame->name)
		return false;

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
	struct stack_frame function = {.name = site->function};

	first->address--;
	if (frames->len > 1 && first[1].is_link)
		g_array_remove_index(frames, 1);

	/* Before Linux 5.16 the walk starts in the trampoline, and ORC gets no further. */
	if (is_trampoline(walk, first)) {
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
	const struct site *site = namer->plan->sites->pdata[chain->site];
	struct stack_frame caller = {.address = chain->caller - 1};

	if (site->on_return)
		add_returning_function(walk, site, caller);
	else if (chain->has_caller && !namer->has_orc)
		add_skipped_caller(walk, chain->site, caller);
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
		const char *name = frame->name ? NULL : kernel_function(walk, frame);

		if (!name || !(g_str_has_prefix(name, "__traceiter_") ||
			       g_str_has_prefix(name, "perf_trace_")))
			break;
		g_array_remove_index(frames, 0);
	}
}

static const char *name_frame(const struct stack_walk *walk, const struct stack_frame *frame)
{
	const char *name =
		!frame->name && walk->namer->kernel ? kernel_function(walk, frame) : frame->name;

	return name ? name : "[unknown]";
}

/* The link register is the program's if that was interrupted. */
static void add_interrupted_caller(GArray *frames, const struct call_chain *chain)
{
	struct stack_frame caller = {.address = chain->caller - 1, .is_link = true};

	if (chain->has_caller && chain->caller >> KERNEL_ADDRESS_BIT & 1)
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

	g_autofree char *own = g_strdup(name_frame(walk, frame));
	return strcmp(own, name_frame(walk, frame - 1)) == 0 || strcmp(own, "[unknown]") == 0 ||
	       is_trampoline(walk, frame);
}

static void mend_frames(const struct stack_walk *walk, const struct call_chain *chain)
{
	struct stack_namer *namer = walk->namer;

	if (!namer->frames->len || chain->kernel.has_failed)
		return;
	if (namer->plan->kind == PLAN_TRACEPOINT)
		drop_tracing_frames(walk);
	else if (namer->plan->kind == PLAN_TIMER)
		add_interrupted_caller(namer->frames, chain);
	else
		mend_innermost(walk, chain);
}

const char *stack_name(struct stack_namer *namer, const char *user, const struct call_chain *chain,
		       unsigned *kernel_frames)
{
	struct stack_walk walk = {namer, chain->time};

	*kernel_frames = 0;
	g_string_assign(namer->text, user);
	g_array_set_size(namer->frames, 0);
	add_frames(namer->frames, &chain->kernel);
	mend_frames(&walk, chain);
	for (unsigned i = namer->frames->len; i-- > 0;) {
		if (is_stale_link(&walk, i))
			continue;
		++*kernel_frames;
		append_frame(namer->text, name_frame(&walk, &g_array_index(namer->frames,
									   struct stack_frame, i)));
	}
	return namer->text->str;
}
