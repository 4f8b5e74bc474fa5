#include "fs/stream/source.h"

#include "fs/probe/hit_cost.h"
#include "fs/stream/spell.h"

/* No return address is likely to start a page, but the kernel's trampoline for uretprobes does. */
#define SMALLEST_PAGE 4096

/* What a SITE_CALL_WHOLE is paired with: it has no fields, and no time has passed since. */
static const struct open_call no_beginning = {.time = UINT64_MAX, .site = &(struct site_codec){0}};

static bool has_role(const struct plan *plan, enum site_role role)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->role == role)
			return true;
	return false;
}

/* Each site of the plan has the layout of its breakpoint; one that is left out has none. */
static struct codec *compile(const struct source *source, const struct recipe *recipe)
{
	const struct definition *definition = source->capture->definition;
	g_autofree struct layout *layouts = g_new0(struct layout, recipe->plan->sites->len);

	for (unsigned i = 0; i < definition->plan->sites->len; i++) {
		const GArray *sites =
			source->breakpoints ? source->breakpoints->each[i].sites : NULL;

		for (unsigned j = 0; j < (sites ? sites->len : 1); j++)
			layouts[sites ? g_array_index(sites, unsigned, j) : i] =
				definition->layouts[i];
	}
	return codec_new(recipe->plan, layouts, recipe->target, recipe->point, recipe->probe);
}

struct source *source_open(struct tracer *tracer, const struct recipe *recipe, GError **error)
{
	struct plan *plan = recipe->plan;
	owned(source) source = g_new0(struct source, 1);
	g_autoptr(GPtrArray) filters = g_ptr_array_new_with_free_func(g_free);
	bool ends_are_filtered = false;

	if (!filter_parse(recipe->filter, plan, &source->filter, error))
		return NULL;
	source->loops = loops_new(plan);
	if (has_role(plan, SITE_TAIL))
		source->tails = pairing_new(true);

	bool needs_every_hit = source->loops || source->tails;
	if (plan_has_idle_hits(plan)) {
		source->breakpoints = breakpoints_new(plan, recipe->omitted, needs_every_hit);
		if (plan->kind == PLAN_PROGRAM)
			source->breakpoints->hit_cost = uprobe_hit_cost(tracer);
	}

	struct plan *installed = source->breakpoints ? source->breakpoints->installed : plan;
	for (unsigned i = 0; i < installed->sites->len; i++) {
		const struct site *site = installed->sites->pdata[i];
		char *filter = source->filter && !needs_every_hit
				       ? filter_for_kernel(source->filter, plan, site)
				       : NULL;

		ends_are_filtered |= filter && site->role == SITE_CALL_END;
		g_ptr_array_add(filters, filter);
	}

	bool with_callers =
		recipe->stack & (plan->kind == PLAN_PROGRAM ? STACK_USER : STACK_KERNEL);
	struct definition *definition = definition_new(
		tracer, installed, recipe->lease, (char **)filters->pdata, with_callers, error);
	if (!definition)
		return NULL;
	source->capture = capture_open(definition, recipe->scope, recipe->stack, error);
	if (!source->capture)
		return NULL;
	source->codec = compile(source, recipe);
	if (has_role(plan, SITE_CALL_END))
		source->pairing = pairing_new(ends_are_filtered);
	return g_steal_pointer(&source);
}

void source_free(struct source *source)
{
	g_clear_pointer(&source->capture, capture_free);
	g_clear_pointer(&source->pairing, pairing_free);
	g_clear_pointer(&source->tails, pairing_free);
	g_clear_pointer(&source->loops, loops_free);
	g_clear_pointer(&source->breakpoints, breakpoints_free);
	g_free(source->unseen);
	g_clear_pointer(&source->codec, codec_unref);
	g_clear_pointer(&source->filter, filter_free);
	g_free(source);
}

bool source_arm(struct source *source, GError **error)
{
	source->armed_at = UINT64_MAX;
	if (!capture_arm(source->capture, true, error))
		return false;
	source->armed_at = record_clock();
	if (source->loops)
		g_usleep(LOOPS_DOUBT_NS / 1000);
	return true;
}

void source_suspend(struct source *source, uint64_t time)
{
	if (source->pairing)
		pairing_suspend(source->pairing, time);
	if (source->tails)
		pairing_suspend(source->tails, time);
	if (source->loops)
		loops_suspend(source->loops, time);
}

void source_resume(struct source *source)
{
	if (source->pairing)
		pairing_resume(source->pairing);
	if (source->tails)
		pairing_resume(source->tails);
	if (source->loops)
		loops_resume(source->loops);
}

void source_lose(struct source *source, const struct record *loss)
{
	if (source->pairing)
		pairing_lose(source->pairing, loss);
	if (source->tails)
		pairing_lose(source->tails, loss);
	if (source->loops)
		loops_lose(source->loops, loss);
}

/* A doubtful beginning of a call is counted when its end finds no partner. */
uint64_t source_take_lost(struct source *source, const struct record *loss)
{
	uint64_t lost = loss ? loss->lost : 0;

	if (source->pairing)
		return pairing_take_lost(source->pairing);
	if (source->loops) {
		lost += source->loops->doubtful;
		source->loops->doubtful = 0;
	}
	return lost;
}

static void copy_comm(struct event *event, const struct part *part, const struct record *record)
{
	const struct slot *slot = &part->site->layout.comm;
	const char *comm = record->comm;
	size_t size = comm ? strlen(comm) + 1 : 0; /* with the NUL */

	if (slot->kind)
		comm = (const char *)slot_bytes(slot, part->data, part->size, &size);
	if (!comm) {
		comm = "?";
		size = sizeof("?");
	}
	event->comm_size = MIN(size - 1, COMM_SIZE - 1);
	copy_short(event->comm, comm, event->comm_size);
}

static struct event *build(const struct part *part, const struct record *record,
			   const struct open_call *call, struct journal *journal)
{
	const char *stack = pairing_stack(call, record);
	size_t stack_size = stack ? strlen(stack) : 0;
	size_t size =
		(sizeof(struct event) + part->size + (call ? call->size : 0) + stack_size + 7) &
		~7UL;
	struct event *event = journal_reserve(journal, size);

	*event = (struct event){
		.size = size,
		.kind = EVENT_HIT,
		.cpu = record->cpu,
		.tid = record->tid,
		.record_size = part->size,
		.time = record->time,
		.site = part->site,
		.stack_size = stack_size,
		.has_stack = stack,
	};
	copy_comm(event, part, record);

	uint8_t *end =
		(uint8_t *)copy_short((char *)event->data, (const char *)part->data, part->size);
	if (call) {
		event->begin = call->site;
		event->begin_size = call->size;
		event->duration = record->time - MIN(call->time, record->time);
		end = mempcpy(end, call->data, call->size);
	}
	if (stack)
		memcpy(end, stack, event->stack_size);
	return event;
}

/* An exception leaves a frame open, and a direct call of the callee may be the next to use it. */
static bool ends_own_call(struct pairing *tails, const struct part *part,
			  const struct record *record)
{
	const struct site *site = part->site->site;
	const struct open_call *call = pairing_end(tails, part, record);
	uint64_t then;
	uint64_t now;

	if (!site->is_borrowed)
		return true;
	return call && part_compute(part, site->return_address, &now) &&
	       part_compute(&(struct part){call->site, call->data, call->size},
			    call->site->site->return_address, &then) &&
	       (now == then || now % SMALLEST_PAGE == 0);
}

/* A frame that is open already is that of a loop at the entry, on its next pass. */
static bool opens_frame(struct pairing *tails, const struct part *part, const struct record *record)
{
	unsigned before = tails->by_age.length;

	pairing_begin(tails, part, record);
	return tails->by_age.length != before;
}

static bool belongs_to_call(struct source *source, const struct part *part,
			    const struct record *record)
{
	const struct site *site = part->site->site;
	uint64_t counts;

	/* A frame whose return went unseen would pass for the function's at a later one. */
	if (site->role == SITE_TAIL)
		return record->time < source->armed_at || opens_frame(source->tails, part, record);
	if (source->loops && loops_take(source->loops, site, record, source->armed_at))
		return false;
	if (site->condition && part_compute(part, site->condition, &counts) && !counts)
		return false;
	return !site->return_address || ends_own_call(source->tails, part, record);
}

/* Whether the record makes an event; sets `*call` if that is because it ends one. */
G_GNUC_NO_INLINE static bool makes_event(struct source *source, struct part part,
					 const struct record *record, const struct open_call **call,
					 bool *is_of_call)
{
	const struct site *site = part.site->site;

	if (!belongs_to_call(source, &part, record))
		return false;
	*is_of_call = true;
	if (site->role == SITE_CALL_BEGIN)
		pairing_begin(source->pairing, &part, record);
	else if (site->role == SITE_CALL_WHOLE)
		*call = &no_beginning;
	else if (site->role == SITE_CALL_END)
		*call = pairing_end(source->pairing, &part, record);
	return site->role == SITE_HIT || *call;
}

struct event *source_event(struct source *source, const struct record *record, unsigned site,
			   struct journal *journal, bool *is_of_call)
{
	struct part part = {&source->codec->sites[site], record->data, record->size};
	const struct open_call *call = NULL;

	if ((source->breakpoints || !part.site->is_plain_hit) &&
	    !makes_event(source, part, record, &call, is_of_call))
		return NULL;

	struct event *event = build(&part, record, call, journal);
	return !source->filter || filter_passes(source->filter, event) ? event : NULL;
}
