#include "fs/stream/source.h"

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

struct source *source_open(struct tracer *tracer, const struct recipe *recipe, GError **error)
{
	struct plan *plan = recipe->plan;
	owned(source) source = g_new0(struct source, 1);
	g_autoptr(GPtrArray) filters = g_ptr_array_new_with_free_func(g_free);
	bool ends_are_filtered = false;

	if (!filter_parse(recipe->filter, plan, &source->filter, error))
		return NULL;
	if (has_role(plan, SITE_LOOP))
		source->looping = g_hash_table_new(NULL, NULL);
	if (has_role(plan, SITE_TAIL))
		source->tails = pairing_new(true);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		char *filter = source->filter && !source->looping && !source->tails
				       ? filter_for_kernel(source->filter, plan, site)
				       : NULL;

		ends_are_filtered |= filter && site->role == SITE_CALL_END;
		g_ptr_array_add(filters, filter);
	}

	bool with_callers =
		recipe->stack & (plan->kind == PLAN_PROGRAM ? STACK_USER : STACK_KERNEL);
	struct definition *definition = definition_new(
		tracer, plan, recipe->lease, (char **)filters->pdata, with_callers, error);
	if (!definition)
		return NULL;
	source->capture = capture_open(definition, recipe->scope, recipe->stack, error);
	if (!source->capture)
		return NULL;
	source->codec =
		codec_new(plan, definition->layouts, recipe->target, recipe->point, recipe->probe);
	if (has_role(plan, SITE_CALL_END))
		source->pairing = pairing_new(ends_are_filtered);
	return g_steal_pointer(&source);
}

void source_free(struct source *source)
{
	g_clear_pointer(&source->capture, capture_free);
	g_clear_pointer(&source->pairing, pairing_free);
	g_clear_pointer(&source->tails, pairing_free);
	g_clear_pointer(&source->looping, g_hash_table_unref);
	g_clear_pointer(&source->codec, codec_unref);
	g_clear_pointer(&source->filter, filter_free);
	g_free(source);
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
	size_t stack_size = record->stack ? strlen(record->stack) : 0;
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
		.has_stack = record->stack,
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
	if (record->stack)
		memcpy(end, record->stack, stack_size);
	return event;
}

static bool belongs_to_loop(GHashTable *looping, const struct site *site, uint32_t tid)
{
	void *key = GSIZE_TO_POINTER((size_t)site->copy << 32 | tid);

	if (site->role == SITE_LOOP) {
		g_hash_table_add(looping, key);
		return true;
	}
	return site->role != SITE_CALL_END &&
	       (g_hash_table_remove(looping, key) || site->role == SITE_LOOP_EXIT);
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

/* Whether the record makes an event; sets `*call` if that is because it ends one. */
G_GNUC_NO_INLINE static bool makes_event(struct source *source, struct part part,
					 const struct record *record, const struct open_call **call)
{
	const struct site *site = part.site->site;
	uint64_t counts;

	if (site->role == SITE_TAIL) {
		pairing_begin(source->tails, &part, record);
		return false;
	}
	if (source->looping && belongs_to_loop(source->looping, site, record->tid))
		return false;
	if (site->condition && part_compute(&part, site->condition, &counts) && !counts)
		return false;
	if (site->return_address && !ends_own_call(source->tails, &part, record))
		return false;
	if (site->role == SITE_CALL_BEGIN) {
		pairing_begin(source->pairing, &part, record);
		return false;
	}
	if (site->role == SITE_CALL_WHOLE)
		*call = &no_beginning;
	return site->role != SITE_CALL_END || (*call = pairing_end(source->pairing, &part, record));
}

struct event *source_event(struct source *source, const struct record *record,
			   struct journal *journal)
{
	struct part part = {&source->codec->sites[record->site], record->data, record->size};
	const struct open_call *call = NULL;

	if ((source->looping || !part.site->is_plain_hit) &&
	    !makes_event(source, part, record, &call))
		return NULL;

	struct event *event = build(&part, record, call, journal);
	return !source->filter || filter_passes(source->filter, event) ? event : NULL;
}
