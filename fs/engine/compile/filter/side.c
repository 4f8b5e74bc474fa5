#include "fs/engine/compile/filter/side.h"

#include "fs/engine/bpf/loop.h"

const struct field_layout *side_field(const struct site_layout *site,
				      const struct selector *selector)
{
	for (unsigned i = 0; selector->builtin == BUILTIN_NONE && i < site->field_count; i++)
		if (site->fields[i].key == selector->key)
			return &site->fields[i];
	return NULL;
}

static struct side of_field(const struct field_layout *layout, int block)
{
	if (!layout || !layout->value.size || layout->is_array)
		return (struct side){.kind = SIDE_ABSENT};
	return (struct side){
		.kind = SIDE_STORED,
		.value = {.kind = layout->field->kind, .field = layout->field, .layout = layout},
		.block = block,
		.place = layout->value,
	};
}

struct side side_of_part(const struct side *whole, const struct field_layout *part)
{
	return of_field(part, whole->block);
}

static bool has_begin(const struct site_layout *hit)
{
	return site_has_begin(hit->event_layout->plan, hit->site);
}

static struct side find_field(const struct event_sites *sites, const struct selector *selector)
{
	const struct field_layout *layout = side_field(sites->hit, selector);

	if (layout || !has_begin(sites->hit))
		return of_field(layout, IN_SCRATCH(values));
	if (!sites->begin)
		return (struct side){.kind = SIDE_IN_DAEMON};
	return of_field(side_field(sites->begin, selector),
			IN_BEGIN(sites->has_wide_scratch, values));
}

static struct side stored(enum field_kind kind, int offset, unsigned size)
{
	return (struct side){
		.kind = SIDE_STORED, .value.kind = kind, .block = offset, .place.size = size};
}

static struct side constant_number(uint64_t number)
{
	return (struct side){.kind = SIDE_CONSTANT,
			     .value = {.kind = FIELD_UNSIGNED, .number = number}};
}

static struct side constant_text(const char *text)
{
	return (struct side){.kind = SIDE_CONSTANT,
			     .value = {.kind = FIELD_STRING, .text = {text, strlen(text)}}};
}

struct side side_find(const struct event_sites *sites, const struct selector *selector)
{
	const struct site_layout *hit = sites->hit;

	switch (selector->builtin) {
	case BUILTIN_TIME:
		return (struct side){.kind = SIDE_TIME,
				     .value.kind = FIELD_UNSIGNED,
				     .clock_offset = sites->clock_offset};
	case BUILTIN_CPU:
		return stored(FIELD_UNSIGNED, IN_SCRATCH(header.cpu), SIZE_IN_SCRATCH(header.cpu));
	case BUILTIN_TID:
		return stored(FIELD_UNSIGNED, IN_SCRATCH(header.tid), SIZE_IN_SCRATCH(header.tid));
	case BUILTIN_COMM:
		return stored(FIELD_STRING, IN_SCRATCH(values), COMM_SIZE);
	case BUILTIN_FUNCTION:
		return constant_text(hit->site->function);
	case BUILTIN_POINT:
		return constant_text(hit->event_layout->point);
	case BUILTIN_PROBE:
		return constant_number(hit->event_layout->probe);
	case BUILTIN_DURATION:
		if (!has_begin(hit))
			return constant_number(0);
		return (struct side){.kind = SIDE_DURATION, .value.kind = FIELD_UNSIGNED};
	case BUILTIN_STACK:
	case BUILTIN_START_STACK:
		return (struct side){.kind = SIDE_IN_DAEMON};
	case BUILTIN_NONE:
		break;
	}
	return find_field(sites, selector);
}

void emit_if_status(struct code *code, const struct side *side, enum value_status status,
		    struct label target)
{
	if (!side->value.field)
		return;
	emit_load(code, 1, R0, SCRATCH, side->block + side->place.status_offset);
	emit_branch_constant(code, BPF_JEQ, R0, status, target);
}

static void emit_stored_number(struct code *code, const struct side *side, enum bpf_register to)
{
	int unused_bits = 64 - 8 * side->place.size;

	emit_load(code, side->place.size, to, SCRATCH, side->block + side->place.offset);
	if (side->value.kind == FIELD_BOOL) {
		emit_is_nonzero(code, to);
	} else if (side->place.is_signed && unused_bits) {
		emit_alu_constant(code, BPF_LSH, to, unused_bits);
		emit_alu_constant(code, BPF_ARSH, to, unused_bits);
	}
}

/* Two CPUs may disagree on the time, and a call takes no less than none. */
static void emit_duration(struct code *code, enum bpf_register to)
{
	struct label ordered = code_label(code);

	EMIT_GET(code, to, header.time);
	BEGIN_GET(code, R0, header.time);
	emit_branch(code, BPF_JGE, to, R0, ordered);
	emit_move(code, to, R0);
	code_place(code, ordered);
	emit_alu(code, BPF_SUB, to, R0);
}

void emit_side_number(struct code *code, const struct side *side, enum bpf_register to)
{
	switch (side->kind) {
	case SIDE_CONSTANT:
		emit_constant(code, to, side->value.number);
		break;
	case SIDE_TIME:
		EMIT_GET(code, to, header.time);
		emit_constant(code, R0, side->clock_offset);
		emit_alu(code, BPF_ADD, to, R0);
		break;
	case SIDE_DURATION:
		emit_duration(code, to);
		break;
	default:
		emit_stored_number(code, side, to);
	}
}
