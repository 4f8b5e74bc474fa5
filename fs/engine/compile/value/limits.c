/*
 * A program can compute any formula, so only room limits a site: the length of its code and the
 * size of its record. Each field is compiled to measure that, as for the kernels that take most.
 */
#include "fs/engine/compile/value/limits.h"

#include "fs/engine/bpf/loop.h"
#include "fs/engine/compile/value/parts_code.h"
#include "fs/engine/compile/value/values_code.h"

/* The thread's name and the sizes take the others. */
#define MOST_FIELD_INSTRUCTIONS (MOST_VALUE_INSTRUCTIONS - 32)

/* Of numbers, arrays and the places of strings. */
#define MOST_FIELD_BYTES 3072

#define MOST_FIELDS 256

_Static_assert(COMM_SIZE + MOST_FIELD_BYTES + MOST_FIELDS + sizeof(uint64_t) < MOST_VALUE_BYTES / 2,
	       "strings have most of a record");

struct site_budget {
	struct plan plan; /* only its kind and its machine */
	const struct site *site;
	unsigned fields;
	unsigned bytes;
	unsigned instructions;
};

static unsigned count_instructions(const struct site_budget *budget, const struct field *field,
				   const struct record_value *value)
{
	owned(code) code = code_new();
	struct compilation compilation = {
		.plan = &budget->plan,
		.is_sleepable = budget->plan.kind == PLAN_PROGRAM,
	};

	emit_field(code, &compilation, budget->site, field, value, MOST_VALUE_BYTES);
	return length_with_loops(code) + (field->depth ? PART_INSTRUCTIONS : 0);
}

static bool take_field(struct site_budget *budget, const struct field *field)
{
	struct record_value value = {.size = record_field_size(field)};

	if (!value.size)
		return true;

	unsigned instructions = count_instructions(budget, field, &value);
	if (budget->fields == MOST_FIELDS || budget->bytes + value.size > MOST_FIELD_BYTES ||
	    budget->instructions + instructions > MOST_FIELD_INSTRUCTIONS)
		return false;
	budget->fields++;
	budget->bytes += value.size;
	budget->instructions += instructions;
	return true;
}

static struct site_budget *open_budget(enum plan_kind kind, const struct arch *arch,
				       const struct site *site)
{
	struct site_budget *budget = g_new(struct site_budget, 1);

	*budget = (struct site_budget){.plan = {.kind = kind, .arch = arch}, .site = site};
	for (unsigned i = 0; i < site->fields->len; i++)
		take_field(budget, site->fields->pdata[i]);
	return budget;
}

static void close_budget(struct site_budget *budget)
{
	g_free(budget);
}

const struct engine_limits bpf_limits = {open_budget, take_field, close_budget};
