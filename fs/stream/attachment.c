#include "fs/stream/attachment.h"

#include "fs/event/print.h"

/* No return address is likely to start a page, but the kernel's trampoline for uretprobes does. */
#define SMALLEST_PAGE 4096

/* What a SITE_CALL_WHOLE is paired with: it has no fields, and no time has passed since. */
static const struct open_call no_beginning = {.time = UINT64_MAX, .site = &(struct site_layout){0}};

static struct event_layout *compile(const struct attachment *attachment,
				    const struct attach_options *options)
{
	g_autofree struct layout *layouts = g_new0(struct layout, options->plan->sites->len);

	for (unsigned i = 0; i < options->plan->sites->len; i++)
		layouts[i] = *capture_layout(attachment->capture, i);
	return event_layout_new(options->plan, layouts, options->target, options->point,
				options->probe);
}

static bool ends_are_filtered(const struct capture *capture, const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->role == SITE_CALL_END &&
		    capture_filters_site(capture, i))
			return true;
	return false;
}

struct attachment *attachment_open(struct engine *engine, const struct attach_options *options,
				   GError **error)
{
	struct plan *plan = options->plan;
	owned(attachment) attachment = g_new0(struct attachment, 1);

	if (!filter_parse(options->filter, plan, &attachment->filter, error))
		return NULL;
	attachment->loops = loops_new(plan);
	if (plan_has_role(plan, SITE_TAIL))
		attachment->tails = pairing_new(true);

	bool needs_every_hit = attachment->loops || attachment->tails;
	bool has_idle_hits = plan_has_idle_hits(plan);
	/* First, while the probe that measures it still finds room. */
	uint64_t hit_cost =
		has_idle_hits && plan->kind == PLAN_PROGRAM ? engine_uprobe_cost(engine) : 0;
	struct capture_options wanted = {
		.plan = plan,
		.filter = needs_every_hit ? NULL : attachment->filter,
		.scope = options->scope,
		.stack = options->stack,
		.omitted = options->omitted,
		.may_share = needs_every_hit,
		.lease = options->lease,
		.resolver = options->resolver,
		.notify = options->notify,
		.notify_data = options->notify_data,
	};

	attachment->capture = capture_open(engine, &wanted, error);
	if (!attachment->capture)
		return NULL;
	if (has_idle_hits) {
		attachment->breakpoints = breakpoints_new(plan, options->omitted,
							  capture_recorded_as(attachment->capture));
		attachment->breakpoints->hit_cost = hit_cost;
	}
	attachment->event_layout = compile(attachment, options);
	if (plan_pairs_calls(plan))
		attachment->pairing = pairing_new(ends_are_filtered(attachment->capture, plan));
	return g_steal_pointer(&attachment);
}

void attachment_free(struct attachment *attachment)
{
	g_clear_pointer(&attachment->capture, capture_close);
	g_clear_pointer(&attachment->pairing, pairing_free);
	g_clear_pointer(&attachment->tails, pairing_free);
	g_clear_pointer(&attachment->loops, loops_free);
	g_clear_pointer(&attachment->breakpoints, breakpoints_free);
	g_free(attachment->unseen);
	g_clear_pointer(&attachment->event_layout, event_layout_unref);
	g_clear_pointer(&attachment->filter, filter_free);
	g_free(attachment);
}

bool attachment_arm(struct attachment *attachment, GError **error)
{
	attachment->armed_at = UINT64_MAX;
	if (!capture_arm(attachment->capture, true, error))
		return false;
	attachment->armed_at = record_clock();
	if (attachment->loops)
		g_usleep(LOOPS_DOUBT_NS / 1000);
	return true;
}

void attachment_suspend(struct attachment *attachment, uint64_t time)
{
	if (attachment->pairing)
		pairing_suspend(attachment->pairing, time);
	if (attachment->tails)
		pairing_suspend(attachment->tails, time);
	if (attachment->loops)
		loops_suspend(attachment->loops, time);
}

void attachment_resume(struct attachment *attachment)
{
	if (attachment->pairing)
		pairing_resume(attachment->pairing);
	if (attachment->tails)
		pairing_resume(attachment->tails);
	if (attachment->loops)
		loops_resume(attachment->loops);
}

void attachment_lose(struct attachment *attachment, const struct record *loss)
{
	if (attachment->pairing)
		pairing_lose(attachment->pairing, loss);
	if (attachment->tails)
		pairing_lose(attachment->tails, loss);
	if (attachment->loops)
		loops_lose(attachment->loops, loss);
}

/* A doubtful beginning of a call is counted when its end finds no partner. */
uint64_t attachment_take_lost(struct attachment *attachment, const struct record *loss)
{
	uint64_t lost = loss ? loss->lost : 0;

	if (attachment->pairing)
		return pairing_take_lost(attachment->pairing);
	if (attachment->loops) {
		lost += attachment->loops->doubtful;
		attachment->loops->doubtful = 0;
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

static bool belongs_to_call(struct attachment *attachment, const struct part *part,
			    const struct record *record)
{
	const struct site *site = part->site->site;
	uint64_t counts;

	/* A frame whose return went unseen would pass for the function's at a later one. */
	if (site->role == SITE_TAIL)
		return record->time < attachment->armed_at ||
		       opens_frame(attachment->tails, part, record);
	if (attachment->loops && loops_take(attachment->loops, site, record, attachment->armed_at))
		return false;
	if (site->condition && part_compute(part, site->condition, &counts) && !counts)
		return false;
	return !site->return_address || ends_own_call(attachment->tails, part, record);
}

/* Whether the record makes an event; sets `*call` if that is because it ends one. */
G_GNUC_NO_INLINE static bool makes_event(struct attachment *attachment, struct part part,
					 const struct record *record, const struct open_call **call,
					 bool *is_of_call)
{
	const struct site *site = part.site->site;

	if (!belongs_to_call(attachment, &part, record))
		return false;
	*is_of_call = true;
	if (site->role == SITE_CALL_BEGIN)
		pairing_begin(attachment->pairing, &part, record);
	else if (site->role == SITE_CALL_WHOLE)
		*call = &no_beginning;
	else if (site->role == SITE_CALL_END)
		*call = pairing_end(attachment->pairing, &part, record);
	return site->role == SITE_HIT || *call;
}

struct event *attachment_event(struct attachment *attachment, const struct record *record,
			       unsigned site, struct journal *journal, bool *is_of_call)
{
	struct part part = {&attachment->event_layout->sites[site], record->data, record->size};
	const struct open_call *call = NULL;

	if ((attachment->breakpoints || !part.site->is_plain_hit) &&
	    !makes_event(attachment, part, record, &call, is_of_call))
		return NULL;

	struct event *event = build(&part, record, call, journal);
	return !attachment->filter || filter_passes(attachment->filter, event) ? event : NULL;
}
