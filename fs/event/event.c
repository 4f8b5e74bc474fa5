#include "fs/event/event.h"

#define NAMES_SHOWN 40

static const char *const builtin_names[] = {
	[BUILTIN_TIME] = "time",   [BUILTIN_CPU] = "cpu",	    [BUILTIN_COMM] = "comm",
	[BUILTIN_TID] = "tid",	   [BUILTIN_FUNCTION] = "function", [BUILTIN_POINT] = "point",
	[BUILTIN_PROBE] = "probe", [BUILTIN_STACK] = "stack",	    [BUILTIN_DURATION] = "duration",
};

bool part_compute(const struct part *part, const struct formula *formula, uint64_t *result)
{
	const struct slot *slots = part->site->layout.fetches;
	uint64_t inputs[SITE_MAX_FETCHES];

	for (unsigned i = 0; i < part->site->site->fetches->len; i++)
		inputs[i] = slot_number(&slots[i], part->data);
	return formula_evaluate(formula, inputs, result);
}

static bool guards_hold(const struct part *part, const GArray *guards)
{
	for (unsigned i = 0; guards && i < guards->len; i++) {
		const struct slot *slot =
			&part->site->layout.fetches[g_array_index(guards, unsigned, i)];
		size_t length;

		if (slot->kind == SLOT_DYNAMIC ? !slot_bytes(slot, part->data, part->size, &length)
					       : !slot_number(slot, part->data))
			return false;
	}
	return true;
}

static bool was_cut(const struct part *part, struct text string)
{
	return (const uint8_t *)string.bytes + string.length == part->data + part->size &&
	       layout_ran_out(&part->site->layout, part->data);
}

static bool decode_string(const struct part *part, const struct field *field, struct value *value)
{
	size_t fetched = value->text.length;
	uint64_t length;

	if (!field->length) {
		value->is_cut =
			(!field->limit || fetched <= field->limit) && was_cut(part, value->text);
		value->text.length = strnlen(value->text.bytes,
					     field->limit ? MIN(field->limit, fetched) : fetched);
		/* A uprobe sets no room aside for a string that is too long, so little of it is
		 * left. */
		return !value->is_cut || part->site->event_layout->plan->kind != PLAN_PROGRAM;
	}
	if (!part_compute(part, field->length, &length))
		return false;
	if (part->site->layout.fetches[field->fetch].kind == SLOT_DYNAMIC)
		fetched--; /* the NUL that the kernel adds */
	value->is_cut = length > fetched;
	value->text.length = MIN(length, fetched);
	return true;
}

static bool decode(const struct part *part, const struct decoder *decoder, struct value *value)
{
	const struct field *field = decoder->field;

	if (field->kind == FIELD_UNKNOWN || !guards_hold(part, field->guards))
		return false;
	if (field->number && !decoder->slot)
		return part_compute(part, field->number, &value->number);
	if (field->number) {
		value->number = slot_number(decoder->slot, part->data);
		return true;
	}
	value->is_array = decoder->is_array;
	value->text.bytes = (const char *)slot_bytes(decoder->slot, part->data, part->size,
						     &value->text.length);
	return value->text.bytes && (value->is_array || decode_string(part, field, value));
}

void part_decode(const struct part *part, const struct decoder *decoder, struct value *value)
{
	*value = (struct value){.field = decoder->field, .part = *part};
	if (decode(part, decoder, value))
		value->kind = decoder->field->kind;
}

static const char *symbol_name(const struct part *part, uint64_t address)
{
	const struct site_layout *site = part->site;
	struct target *target = site->event_layout->target;
	uint64_t offset;

	if (!target || !address)
		return NULL;
	if (site->event_layout->plan->kind == PLAN_PROGRAM &&
	    !target_file_offset(target, address, slot_number(&site->layout.address, part->data),
				site->site->file_offset, &address))
		return NULL;

	const char *name = target_symbolize(target, address, &offset);
	return name && offset == 0 ? name : NULL;
}

const char *value_name(const struct value *value)
{
	if (value->kind == FIELD_SYMBOL)
		return symbol_name(&value->part, value->number);

	const GArray *enumerators = value->kind == FIELD_ENUM ? value->field->enumerators : NULL;
	for (unsigned i = 0; enumerators && i < enumerators->len; i++) {
		const struct enumerator *enumerator =
			&g_array_index(enumerators, struct enumerator, i);

		if ((uint64_t)enumerator->value == value->number)
			return enumerator->name;
	}
	return NULL;
}

bool value_is_signed(const struct value *value)
{
	return value->kind == FIELD_SIGNED ||
	       (value->kind == FIELD_ENUM && value->field->is_signed);
}

double value_as_double(const struct value *value)
{
	union {
		uint32_t bits;
		float number;
	} single = {.bits = (uint32_t)value->number};
	union {
		uint64_t bits;
		double number;
	} twice = {.bits = value->number};

	return value->field->size == sizeof(float) ? single.number : twice.number;
}

static bool has_builtin(const struct plan *plan, enum builtin builtin)
{
	const struct site *site = plan->sites->pdata[0];

	return builtin != BUILTIN_DURATION || site->role != SITE_HIT;
}

bool selector_find(const struct plan *plan, const char *name, struct selector *selector,
		   GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new(NULL);

	*selector = (struct selector){BUILTIN_NONE, field_key(name)};
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (strcmp(field->name, name) == 0)
				return true;
			if (g_hash_table_add(seen, field->name) &&
			    g_hash_table_size(seen) <= NAMES_SHOWN)
				g_string_append_printf(names, " %s", field->name);
		}
	}
	if (g_hash_table_size(seen) > NAMES_SHOWN)
		g_string_append(names, " ...");
	for (enum builtin builtin = 0; builtin < BUILTIN_NONE; builtin++) {
		if (!has_builtin(plan, builtin))
			continue;
		selector->builtin = builtin;
		if (g_ascii_strcasecmp(name, builtin_names[builtin]) == 0)
			return true;
		g_string_append_printf(names, " %s", builtin_names[builtin]);
	}
	return refuse(error, EINVAL, "there is no field %s; the fields are%s, and args adds others",
		      name, names->str);
}

static bool select_in_part(struct part part, uint64_t key, struct value *value)
{
	for (unsigned i = 0; part.site && i < part.site->decoder_count; i++) {
		if (part.site->decoders[i].key == key) {
			part_decode(&part, &part.site->decoders[i], value);
			return true;
		}
	}
	return false;
}

static struct value number(uint64_t number)
{
	return (struct value){.kind = FIELD_UNSIGNED, .number = number};
}

static struct value name(const char *bytes, size_t length)
{
	return (struct value){.kind = FIELD_STRING, .is_name = true, .text = {bytes, length}};
}

static struct value builtin_value(const struct event *event, enum builtin builtin)
{
	const struct site_layout *site = event->site;

	switch (builtin) {
	case BUILTIN_TIME:
		return number(event->time);
	case BUILTIN_CPU:
		return number(event->cpu);
	case BUILTIN_TID:
		return number(event->tid);
	case BUILTIN_PROBE:
		return number(site->event_layout->probe);
	case BUILTIN_DURATION:
		return number(event->duration);
	case BUILTIN_COMM:
		return name(event->comm, event->comm_size);
	case BUILTIN_FUNCTION:
		return name(site->site->function, strlen(site->site->function));
	case BUILTIN_POINT:
		return name(site->event_layout->point, strlen(site->event_layout->point));
	case BUILTIN_STACK:
		if (event->has_stack)
			return name(event_stack(event).bytes, event->stack_size);
		break;
	case BUILTIN_NONE:
		break;
	}
	return (struct value){.kind = FIELD_UNKNOWN};
}

void event_select(const struct event *event, const struct selector *selector, struct value *value)
{
	if (selector->builtin != BUILTIN_NONE ||
	    (!select_in_part(event_part(event), selector->key, value) &&
	     !select_in_part(event_begin(event), selector->key, value)))
		*value = builtin_value(event, selector->builtin);
}
