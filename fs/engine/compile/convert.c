/*
 * A tracefs event records fetches, not values. It cannot compute, it records 0 for a number behind
 * a null pointer, and it cuts a string that does not fit without saying so. Here each value is made
 * from its fetches and given a status.
 *
 * Every event passes through, so each site is compiled once into a list of steps. Most values are
 * one fetch as it stands, and their steps only copy. The strings' bytes are copied in one piece.
 */
#include "fs/engine/compile/convert.h"

#include "fs/event/print.h"
#include "fs/record/values.h"

enum conversion_kind {
	COPY_EIGHT_BYTES, /* and add a constant */
	COPY_FOUR_BYTES,
	COPY_STRING, /* converted instead if the record has run out of room */
	CONVERT_NUMBER,
	CONVERT_ARRAY,
	CONVERT_STRING,
};

struct conversion {
	enum conversion_kind kind;
	struct slot from; /* SLOT_ABSENT for a number that has to be computed */
	struct record_value to;
	uint64_t addend;
	const struct computation *computation; /* of such a number */
	const struct field *field; /* these two are NULL for a value that is not shown */
	const struct lowered_field *lowered;
};

struct site_converter {
	struct layout layout;
	unsigned fetch_count;
	struct conversion *steps;
	unsigned step_count;
	uint32_t fixed_size;   /* of the block */
	uint32_t bound;	       /* with the strings that lie in the record's fixed part */
	bool has_dynamic_data; /* other strings follow that part */
	bool only_copies;
	bool is_uprobe;
};

struct converter {
	struct lowered_plan *lowered;
	struct site_converter sites[];
};

/* One record on its way into a block. */
struct conversion_state {
	const struct site_converter *site;
	const uint8_t *data;
	size_t size;
	uint8_t *block;
	size_t end; /* of the block so far */
	bool has_inputs;
	uint64_t inputs[SITE_MAX_FETCHES];
};

static bool is_dynamic(const struct slot *slot)
{
	return slot->kind == SLOT_DYNAMIC || slot->kind == SLOT_RELATIVE;
}

static bool is_guarded(const struct lowered_field *field)
{
	return field && field->guards;
}

static void add_number(struct site_converter *site, struct conversion step)
{
	int fetch = step.computation ? computation_as_fetch(step.computation) : -1;

	if (!step.to.size)
		return;
	if (fetch < 0 && step.computation)
		fetch = computation_as_sum(step.computation, &step.addend);
	if (fetch >= 0) {
		step.from = site->layout.fetches[fetch];
		step.computation = NULL;
	}

	bool is_copy = step.from.size >= step.to.size && !is_guarded(step.lowered);
	step.kind = is_copy && step.to.size == 8		   ? COPY_EIGHT_BYTES
		    : is_copy && step.to.size == 4 && !step.addend ? COPY_FOUR_BYTES
								   : CONVERT_NUMBER;
	site->steps[site->step_count++] = step;
}

static void add_bytes(struct site_converter *site, struct conversion step)
{
	const struct field *field = step.field;

	step.from = site->layout.fetches[step.lowered->fetch];
	if (field->kind != FIELD_STRING) {
		step.kind = CONVERT_ARRAY;
	} else if (is_dynamic(&step.from)) {
		step.kind = field->length || field->limit || is_guarded(step.lowered)
				    ? CONVERT_STRING
				    : COPY_STRING;
		site->has_dynamic_data = true;
	} else {
		step.kind = CONVERT_STRING;
		site->bound += step.from.size;
	}
	site->steps[site->step_count++] = step;
}

static void compile_site(struct site_converter *converter, const struct plan *plan,
			 const struct lowered_site *lowered, const struct layout *layout)
{
	const struct site *site = lowered->site;
	struct record_layout block;

	record_layout_init(&block, plan, site);

	const struct conversion unshown[] = {
		{.to = block.condition, .computation = lowered->condition},
		{.to = block.frame, .computation = lowered->frame},
		{.to = block.thread, .computation = lowered->thread},
		{.to = block.return_address, .computation = lowered->return_address},
		{.to = block.address, .from = layout->address},
	};
	*converter = (struct site_converter){
		.layout = *layout,
		.fetch_count = lowered->fetches->len,
		.steps = g_new(struct conversion, site->fields->len + G_N_ELEMENTS(unshown)),
		.fixed_size = block.size,
		.bound = block.size,
		.is_uprobe = plan->kind == PLAN_PROGRAM,
	};
	converter->layout.fetches =
		g_memdup2(layout->fetches, converter->fetch_count * sizeof(struct slot));
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];
		struct conversion step = {.to = block.fields[i],
					  .computation = lowered_field(lowered, i)->number,
					  .field = field,
					  .lowered = lowered_field(lowered, i)};

		if (field->number)
			add_number(converter, step);
		else if (step.to.size)
			add_bytes(converter, step);
	}
	for (unsigned i = 0; i < G_N_ELEMENTS(unshown); i++)
		add_number(converter, unshown[i]);
	converter->only_copies = true;
	for (unsigned i = 0; i < converter->step_count; i++)
		converter->only_copies &= converter->steps[i].kind <= COPY_STRING;
	record_layout_clear(&block);
}

struct converter *converter_new(struct lowered_plan *lowered, const struct layout *layouts)
{
	const struct plan *plan = lowered->plan;
	struct converter *converter =
		g_malloc0(sizeof(*converter) + plan->sites->len * sizeof(*converter->sites));

	converter->lowered = lowered_plan_ref(lowered);
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (layouts[i].fetches)
			compile_site(&converter->sites[i], plan, lowered->sites->pdata[i],
				     &layouts[i]);
	return converter;
}

void converter_free(struct converter *converter)
{
	for (unsigned i = 0; i < converter->lowered->sites->len; i++) {
		g_free(converter->sites[i].layout.fetches);
		g_free(converter->sites[i].steps);
	}
	lowered_plan_unref(converter->lowered);
	g_free(converter);
}

static bool compute(struct conversion_state *state, const struct computation *computation,
		    uint64_t *result)
{
	const struct site_converter *site = state->site;

	for (unsigned i = 0; !state->has_inputs && i < site->fetch_count; i++)
		state->inputs[i] = slot_number(&site->layout.fetches[i], state->data);
	state->has_inputs = true;
	return computation_run(computation, state->inputs, result);
}

static bool guards_hold(const struct conversion_state *state, const GArray *guards)
{
	const struct slot *slots = state->site->layout.fetches;

	for (unsigned i = 0; i < guards->len; i++)
		if (!slot_number(&slots[g_array_index(guards, unsigned, i)], state->data))
			return false;
	return true;
}

static void store_number(uint8_t *at, unsigned size, uint64_t number)
{
	if (size == 1)
		*at = number;
	else if (size == 2)
		memcpy(at, &(uint16_t){number}, 2);
	else if (size == 4)
		memcpy(at, &(uint32_t){number}, 4);
	else
		memcpy(at, &number, 8);
}

static enum value_status convert_number(struct conversion_state *state,
					const struct conversion *step)
{
	uint64_t number = slot_number(&step->from, state->data) + step->addend;

	if (step->computation && !compute(state, step->computation, &number))
		return VALUE_FAULTED;
	store_number(state->block + step->to.offset, step->to.size, number);
	return VALUE_WHOLE;
}

static enum value_status convert_array(const struct conversion_state *state,
				       const struct conversion *step)
{
	if (step->from.size < step->to.size)
		return VALUE_FAULTED;
	memcpy(state->block + step->to.offset, state->data + step->from.offset, step->to.size);
	return VALUE_WHOLE;
}

/* Where a dynamic slot's bytes have been copied to. False if its fetch faulted. */
static bool locate(const struct site_converter *site, const struct slot *slot, const uint8_t *data,
		   size_t size, struct record_string *string)
{
	struct data_loc place = slot_place(slot, data);

	*string = (struct record_string){place.offset - site->layout.size + site->fixed_size,
					 place.length};
	return place.length && place.offset >= site->layout.size &&
	       place.offset + place.length <= size;
}

/* These two shorten `string` from all that was fetched to the value. */
static enum value_status trim_counted(struct conversion_state *state, const struct conversion *step,
				      struct record_string *string)
{
	uint64_t length;

	if (!compute(state, step->lowered->length, &length))
		return VALUE_FAULTED;
	if (step->from.kind == SLOT_DYNAMIC)
		string->length--; /* the NUL that the kernel adds */
	if (length > string->length)
		return VALUE_CUT;
	string->length = length;
	return VALUE_WHOLE;
}

static enum value_status trim_terminated(const struct conversion_state *state,
					 const struct conversion *step, const uint8_t *bytes,
					 struct record_string *string)
{
	uint32_t limit = step->field->limit ?: UINT32_MAX;
	bool is_cut = string->length <= limit &&
		      bytes + string->length == state->data + state->size &&
		      layout_ran_out(&state->site->layout, state->data);

	string->length = strnlen((const char *)bytes, MIN(limit, string->length));
	if (!is_cut)
		return VALUE_WHOLE;
	/* A uprobe sets no room aside for a string that is too long, so little of it is left. */
	return state->site->is_uprobe ? VALUE_FAULTED : VALUE_CUT;
}

static enum value_status convert_string(struct conversion_state *state,
					const struct conversion *step)
{
	struct record_string string = {state->end, step->from.size};
	size_t fetched;
	const uint8_t *bytes = slot_bytes(&step->from, state->data, state->size, &fetched);

	if (is_dynamic(&step->from) &&
	    !locate(state->site, &step->from, state->data, state->size, &string))
		return VALUE_FAULTED;

	enum value_status status = step->field->length
					   ? trim_counted(state, step, &string)
					   : trim_terminated(state, step, bytes, &string);
	if (!is_dynamic(&step->from)) {
		memcpy(state->block + state->end, bytes, string.length);
		state->end += string.length;
	}
	memcpy(state->block + step->to.offset, &string, sizeof(string));
	return status;
}

static enum value_status convert(struct conversion_state *state, const struct conversion *step)
{
	if (is_guarded(step->lowered) && !guards_hold(state, step->lowered->guards))
		return VALUE_FAULTED;
	if (step->kind == CONVERT_NUMBER)
		return convert_number(state, step);
	return step->kind == CONVERT_ARRAY ? convert_array(state, step)
					   : convert_string(state, step);
}

/* Takes the steps that are more than a copy. Returns the block's new `end`. */
G_GNUC_NO_INLINE PER_EVENT static size_t convert_rest(const struct site_converter *site,
						      const struct record *hit, uint8_t *block,
						      size_t end)
{
	enum conversion_kind first =
		layout_ran_out(&site->layout, hit->data) ? COPY_STRING : CONVERT_NUMBER;
	struct conversion_state state; /* too large to be zeroed for each event */

	state.site = site;
	state.data = hit->data;
	state.size = hit->size;
	state.block = block;
	state.end = end;
	state.has_inputs = false;
	for (unsigned i = 0; i < site->step_count; i++)
		if (site->steps[i].kind >= first)
			block[site->steps[i].to.status_offset] = convert(&state, &site->steps[i]);
	return state.end;
}

/* Reads COMM_SIZE bytes whatever the length, which takes no branch. */
static void copy_padded(uint8_t *out, const uint8_t *name, size_t length)
{
	static const uint8_t masks[2 * COMM_SIZE] = {[0 ... COMM_SIZE - 1] = UINT8_MAX};
	uint8_t __attribute__((vector_size(COMM_SIZE))) bytes, mask;

	memcpy(&bytes, name, COMM_SIZE);
	memcpy(&mask, masks + COMM_SIZE - length, COMM_SIZE);
	bytes &= mask;
	memcpy(out, &bytes, COMM_SIZE);
}

/* A tracepoint's record has no name in it, so its capture has looked that up. */
static void write_comm(const struct slot *slot, const struct record *hit, uint8_t *block)
{
	size_t size; /* with the NUL */
	const uint8_t *own = slot->kind ? slot_bytes(slot, hit->data, hit->size, &size) : NULL;
	const char *name = own ? (const char *)own : hit->comm ?: "?";
	size_t length = own ? MIN(size - 1, COMM_SIZE - 1) : strnlen(name, COMM_SIZE - 1);

	if (own && hit->data + hit->size - own >= COMM_SIZE) {
		copy_padded(block, own, length);
	} else {
		memset(block, 0, COMM_SIZE);
		copy_short((char *)block, name, length);
	}
}

static size_t dynamic_size(const struct site_converter *site, const struct record *hit)
{
	return site->has_dynamic_data ? hit->size - site->layout.size : 0;
}

size_t converter_bound(const struct converter *converter, const struct record *hit, unsigned site)
{
	return converter->sites[site].bound + dynamic_size(&converter->sites[site], hit);
}

size_t converter_write(const struct converter *converter, const struct record *hit, unsigned site,
		       uint8_t *restrict block)
{
	const struct site_converter *compiled = &converter->sites[site];
	const struct conversion *step = compiled->steps;
	const uint8_t *data = hit->data;
	size_t dynamic = dynamic_size(compiled, hit);
	size_t end = compiled->fixed_size + dynamic;

	write_comm(&compiled->layout.comm, hit, block);
	copy_short((char *)block + compiled->fixed_size, (const char *)data + compiled->layout.size,
		   dynamic);
	for (unsigned left = compiled->step_count; left; left--, step++) {
		uint8_t *to = block + step->to.offset;
		enum value_status status = VALUE_WHOLE;
		struct record_string string;

		if (step->kind == COPY_EIGHT_BYTES) {
			store_number(to, 8,
				     load_number(data + step->from.offset, 8, false) +
					     step->addend);
		} else if (step->kind == COPY_FOUR_BYTES) {
			memcpy(to, data + step->from.offset, 4);
		} else if (step->kind == COPY_STRING) {
			if (!locate(compiled, &step->from, data, hit->size, &string))
				status = VALUE_FAULTED;
			memcpy(to, &string, sizeof(string));
		}
		block[step->to.status_offset] = status;
	}
	if (compiled->only_copies && !layout_ran_out(&compiled->layout, data))
		return end;
	return convert_rest(compiled, hit, block, end);
}
