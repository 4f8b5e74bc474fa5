#include "fs/probe/stack.h"

#include "arch/arch.h"

#include <linux/perf_event.h>

struct frame {
	uint64_t address;
	bool in_kernel;
	bool is_link;	  /* the link register, which is stale once a function has a frame */
	const char *name; /* if known already */
};

struct stack_namer {
	const struct definition *definition;
	struct target *kernel;
	bool *skips_caller; /* for each site: the kernel's walk was seen to */
	GArray *frames;	    /* struct frame, innermost first */
	GString *text;
};

struct stack_namer *stack_namer_new(const struct definition *definition, bool with_kernel)
{
	struct stack_namer *namer = g_new0(struct stack_namer, 1);

	namer->definition = definition;
	namer->skips_caller = g_new0(bool, definition->plan->sites->len);
	namer->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
	namer->text = g_string_new(NULL);
	if (with_kernel)
		namer->kernel = resolver_kernel(definition->tracer->resolver, NULL, NULL);
	if (namer->kernel) /* loads the symbols now, while no reader waits for it */
		target_prepare_names(namer->kernel, NULL);
	return namer;
}

void stack_namer_free(struct stack_namer *namer)
{
	g_clear_pointer(&namer->kernel, target_unref);
	g_free(namer->skips_caller);
	g_array_unref(namer->frames);
	g_string_free(namer->text, TRUE);
	g_free(namer);
}

/* A return address may lie just past its function's end, so callers are looked up one byte back. */
static void read_chain(GArray *frames, const uint64_t *chain, size_t length)
{
	struct frame frame = {0};
	unsigned depth = 0;

	g_array_set_size(frames, 0);
	for (size_t i = 0; i < length; i++) {
		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX) {
			frame.in_kernel = chain[i] == (uint64_t)PERF_CONTEXT_KERNEL;
			depth = 0;
		} else if (chain[i]) {
			frame.address = chain[i] - (depth > 0);
			frame.is_link = depth++ == 1 && arch_running()->stacks_hold_link;
			g_array_append_val(frames, frame);
		}
	}
}

/* Makes the innermost frames the probed function and its caller, whatever the kind of site. */
static void mend_innermost(struct stack_namer *namer, const struct record *record)
{
	const struct plan *plan = namer->definition->plan;
	const struct site *site = plan->sites->pdata[record->site];
	const struct slot *caller = &namer->definition->layouts[record->site].caller;
	struct frame *frames = &g_array_index(namer->frames, struct frame, 0);
	struct frame added = {.in_kernel = plan->kind == PLAN_KERNEL};

	if (plan->kind == PLAN_TRACEPOINT || !namer->frames->len ||
	    frames[0].in_kernel != added.in_kernel)
		return;
	if (site->on_return) {
		frames[0].address--;
		if (namer->frames->len > 1 && frames[1].is_link)
			g_array_remove_index(namer->frames, 1);
		added.name = site->function;
		g_array_prepend_val(namer->frames, added);
	} else if (caller->kind) {
		/*
		 * Some kernels put the caller in themselves. In a recursion the caller's caller
		 * looks the same, so what an earlier hit showed is remembered.
		 */
		added.address = slot_number(caller, record->data) - 1;
		if (namer->frames->len > 1)
			frames[1].is_link = false;
		if (namer->frames->len < 2 || frames[1].address != added.address)
			namer->skips_caller[record->site] = true;
		if (namer->skips_caller[record->site])
			g_array_insert_val(namer->frames, 1, added);
	}
}

/* A pending return probe has put its trampoline in the place of the return address. */
static const char *kernel_function(struct target *kernel, uint64_t address)
{
	uint64_t offset;
	const char *next = target_symbolize(kernel, address + 1, &offset);

	if (next && !offset && g_str_has_suffix(next, "_trampoline"))
		return NULL;
	return next && offset ? next : target_symbolize(kernel, address, &offset);
}

static void name_frame(const struct stack_namer *namer, struct tasks *tasks, pid_t pid,
		       const struct frame *frame, GString *text)
{
	const char *name = frame->name;

	if (!name && frame->in_kernel && namer->kernel)
		name = kernel_function(namer->kernel, frame->address);
	if (name || frame->in_kernel)
		g_string_append(text, name ? name : "[unknown]");
	else
		tasks_name_address(tasks, pid, frame->address, text);
}

/*
 * A stale link register repeats the next frame, or is left from the function's own last call: it
 * points into the function, or at the trampoline of a return probe.
 */
static bool is_stale_link(const struct stack_namer *namer, struct tasks *tasks, pid_t pid,
			  unsigned index)
{
	const struct frame *frame = &g_array_index(namer->frames, struct frame, index);

	if (!frame->is_link)
		return false;
	if (index + 1 < namer->frames->len && frame[1].address == frame->address)
		return true;

	g_autoptr(GString) own = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);

	name_frame(namer, tasks, pid, frame, own);
	name_frame(namer, tasks, pid, frame - 1, inner);
	return g_string_equal(own, inner) || strcmp(own->str, "[unknown]") == 0;
}

const char *stack_name(struct stack_namer *namer, struct tasks *tasks, const struct record *record,
		       pid_t pid, const uint64_t *chain, size_t length)
{
	read_chain(namer->frames, chain, length);
	mend_innermost(namer, record);
	g_string_truncate(namer->text, 0);
	for (unsigned i = namer->frames->len; i-- > 0;) {
		size_t start = namer->text->len;

		if (is_stale_link(namer, tasks, pid, i))
			continue;
		name_frame(namer, tasks, pid, &g_array_index(namer->frames, struct frame, i),
			   namer->text);
		for (char *at; (at = strchr(namer->text->str + start, ';'));) {
			*at = 'B';
			g_string_insert(namer->text, at - namer->text->str, "%3");
		}
		if (i)
			g_string_append_c(namer->text, ';');
	}
	return namer->text->str;
}
