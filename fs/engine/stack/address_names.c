/*
 * An event is printed long after its hit, if at all, when nothing tells any more what lay at an
 * address. So the names are found as its record is read, and are kept with its values.
 */
#include "fs/engine/stack/address_names.h"

#include "fs/engine/sideband/task_feed.h"
#include "fs/record/values.h"
#include "fs/stack/kernel_names.h"

#include <inttypes.h>

#define HALVES 2

struct address_names {
	const struct engine *engine;
	const struct plan *plan;
	struct record_layout *layouts; /* one for each site */
	struct kernel_names *kernel;   /* or NULL */
	struct task_feed *feed;	       /* NULL without a :symstr */
	GString *blocks[HALVES];
	GArray *watched; /* uint64_t: a process's addresses in the latest key */
};

/* The naming of one half of a record. */
struct naming {
	struct address_names *names;
	struct tasks *tasks;
	pid_t pid;
	uint64_t time;
	GString *block;
};

static bool has_symstr(const struct plan *plan, bool only_of_task)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const GPtrArray *fields = ((const struct site *)plan->sites->pdata[i])->fields;

		for (unsigned j = 0; j < fields->len; j++) {
			const struct field *field = fields->pdata[j];

			if (field->style == STYLE_SYMSTR &&
			    (!only_of_task || formula_uses_fact(field->number, HIT_FACT_TASK)))
				return true;
		}
	}
	return false;
}

bool plan_needs_address_names(const struct plan *plan)
{
	return plan->kind == PLAN_PROGRAM ? has_symstr(plan, false) : plan_shows_symbols(plan);
}

static bool find_kernel(struct address_names *names, struct resolver *resolver, GError **error)
{
	if (names->plan->kind == PLAN_PROGRAM && !has_symstr(names->plan, true))
		return true;
	names->kernel = kernel_names_new(resolver, error);
	return names->kernel;
}

struct address_names *address_names_new(struct engine *engine, const struct plan *plan,
					const struct scope *scope, struct resolver *resolver,
					GError **error)
{
	owned(address_names) names = g_new(struct address_names, 1);
	bool has_beginnings = plan_pairs_calls(plan) || (plan->match && !plan->start);

	*names = (struct address_names){
		.engine = engine,
		.plan = plan,
		.layouts = g_new(struct record_layout, plan->sites->len),
		.blocks = {g_string_new(NULL), g_string_new(NULL)},
		.watched = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	for (unsigned i = 0; i < plan->sites->len; i++)
		record_layout_init(&names->layouts[i], plan, plan->sites->pdata[i]);
	if (!find_kernel(names, resolver, error))
		return NULL;
	if (has_symstr(plan, false) &&
	    !(names->feed = task_feed_new(engine, scope, resolver, has_beginnings, error)))
		return NULL;
	return g_steal_pointer(&names);
}

void address_names_free(struct address_names *names)
{
	g_clear_pointer(&names->feed, task_feed_free);
	g_clear_pointer(&names->kernel, kernel_names_free);
	for (unsigned i = 0; i < names->plan->sites->len; i++)
		record_layout_clear(&names->layouts[i]);
	g_free(names->layouts);
	for (unsigned i = 0; i < HALVES; i++)
		g_string_free(names->blocks[i], TRUE);
	g_array_unref(names->watched);
	g_free(names);
}

bool address_names_need_reader(const struct address_names *names)
{
	return names->feed;
}

static bool append_place(const struct naming *naming, uint64_t address, uint64_t *offset)
{
	if (!(address >> KERNEL_HALF_BIT))
		return naming->tasks &&
		       tasks_locate(naming->tasks, naming->pid, address, naming->block, offset);

	struct kernel_names *kernel = naming->names->kernel;
	const char *function =
		kernel ? kernel_names_find(kernel, address, naming->time, offset) : NULL;
	return function && g_string_append(naming->block, function);
}

/* An event keeps the size of a block in 16 bits. */
static void add_name(const struct naming *naming, uint64_t address, enum field_style style)
{
	GString *block = naming->block;
	size_t start = block->len;
	uint64_t offset = 0;

	g_string_append_len(block, (const char *)&address, sizeof(address));
	g_string_append_c(block, (char)style);

	bool is_named = append_place(naming, address, &offset);
	if (style == STYLE_SYMSTR)
		g_string_append_printf(block, "+0x%" PRIx64, offset);
	g_string_append_c(block, '\0');
	if (!is_named || (offset && style != STYLE_SYMSTR) || block->len > UINT16_MAX)
		g_string_truncate(block, start);
}

static bool is_key(const struct aggregation *aggregation, const struct field *field)
{
	for (unsigned i = 0; i < aggregation->key_count; i++)
		if (aggregation->keys[i].key == field_key(field->name))
			return true;
	return false;
}

/* `slot` is NO_SLOT unless the field is in a key. It may be an array. */
static void name_field(const struct naming *naming, const struct field *field, const uint8_t *bytes,
		       uint32_t slot)
{
	struct address_names *names = naming->names;
	uint32_t size = record_field_size(field), step = field->number ? size : field->size;

	for (uint32_t at = 0; at < size; at += step) {
		uint64_t address = load_number(bytes + at, step, false);
		bool is_of_kernel = address >> KERNEL_HALF_BIT;

		if (!is_of_kernel && field->style != STYLE_SYMSTR)
			continue;
		add_name(naming, address, field->style);
		if (slot != NO_SLOT && !is_of_kernel)
			g_array_append_val(names->watched, address);
		else if (slot != NO_SLOT && names->kernel)
			kernel_names_watch(names->kernel, slot, address, naming->time);
	}
}

static void name_fields(const struct naming *naming, const struct address_sample *sample,
			const struct site_values *values)
{
	struct address_names *names = naming->names;
	const struct site *site = names->plan->sites->pdata[values->site];
	uint32_t slot = NO_SLOT;

	g_array_set_size(names->watched, 0);
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];
		const struct record_value *value = &names->layouts[values->site].fields[i];

		if (sample->slot != NO_SLOT && !field->depth)
			slot = is_key(sample->aggregation, field) ? sample->slot : NO_SLOT;
		if (field->kind == FIELD_SYMBOL && !record_size_varies(field) &&
		    record_status(value, values->block) != VALUE_FAULTED)
			name_field(naming, field, values->block + value->offset, slot);
	}
}

static void watch(const struct naming *naming, const struct address_sample *sample)
{
	const GArray *addresses = naming->names->watched;
	struct watched_stacks *watched = task_feed_watched(naming->names->feed);
	struct call_chain chain = {
		.pid = naming->pid,
		.user = {.addresses = (const uint64_t *)addresses->data, .length = addresses->len}};
	uint32_t id = sample->slot * HALVES + sample->is_begin;

	watched_stacks_add(watched, naming->tasks, id, &chain);
	if (sample->is_begin) {
		tasks_look_back(naming->tasks, TASKS_PRESENT);
		watched_stacks_catch_up(watched, naming->tasks, id, chain.pid, naming->time);
	}
}

static void name_in_process(struct naming *naming, const struct address_sample *sample,
			    const struct site_values *values)
{
	struct address_names *names = naming->names;
	bool is_known;

	naming->tasks = task_feed_hold(names->feed, naming->time, &is_known);
	if (sample->is_begin)
		tasks_look_back(naming->tasks, naming->time);
	if (is_known || sample->is_begin)
		naming->pid =
			(pid_t)record_number(&names->layouts[values->site].process, values->block);
	name_fields(naming, sample, values);
	if (names->watched->len && naming->pid)
		watch(naming, sample);
	task_feed_let_go(names->feed);
}

void address_names_add(struct address_names *names, const struct address_sample *sample,
		       struct site_values *values)
{
	const struct record_layout *layout = &names->layouts[values->site];
	uint64_t time = sample->header->time + names->engine->clock_offset;
	struct naming naming = {
		.names = names, .time = time, .block = names->blocks[sample->is_begin]};

	if (!layout->names.size)
		return;
	g_string_truncate(naming.block, 0);
	g_string_append_len(naming.block, (const char *)values->block, values->size);
	if (layout->process.size)
		name_in_process(&naming, sample, values);
	else
		name_fields(&naming, sample, values);

	struct record_string place = {values->size, naming.block->len - values->size};
	memcpy(naming.block->str + layout->names.offset, &place, sizeof(place));
	values->block = (const uint8_t *)naming.block->str;
	values->size = naming.block->len;
}

bool address_names_had_changed(struct address_names *names, uint32_t slot, uint64_t time)
{
	bool is_known, had_changed = false;

	time += names->engine->clock_offset;
	if (names->kernel && kernel_names_had_changed(names->kernel, slot, time))
		return true;
	if (!names->feed)
		return false;
	task_feed_hold(names->feed, time, &is_known);
	for (uint32_t half = 0; half < HALVES; half++)
		had_changed |= watched_stacks_had_changed(task_feed_watched(names->feed),
							  slot * HALVES + half, time);
	task_feed_let_go(names->feed);
	return had_changed;
}

void address_names_stop_watching(struct address_names *names, uint32_t first_slot, uint32_t slots)
{
	bool is_known;

	if (names->kernel)
		kernel_names_stop_watching(names->kernel, first_slot, slots);
	if (!names->feed)
		return;
	task_feed_hold(names->feed, 0, &is_known);
	watched_stacks_remove(task_feed_watched(names->feed), first_slot * HALVES, slots * HALVES);
	task_feed_let_go(names->feed);
}
