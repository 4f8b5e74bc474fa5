#include "tests/unit/sample.h"

#include "arch/machines.h"
#include "fs/engine/capture/kind.h"
#include "fs/engine/compile/filter_kernel.h"
#include "fs/stream/reader.h"

struct raw {
	uint32_t comm;
	int32_t n;
	uint64_t u;
	uint64_t p;
	uint32_t colour;
	uint32_t text;
	int32_t m;
	char strings[4096];
};

#define SLOT(member, kind)                                                                         \
	{                                                                                          \
		offsetof(struct raw, member), sizeof(((struct raw *)NULL)->member), kind           \
	}

/* Each part is read through the register of this number. */
enum {
	PART_N,
	PART_U,
	PART_P,
	PART_COLOUR,
	PART_TEXT,
	PART_M,
	PARTS
};

static const struct {
	const char *name;
	enum field_kind field;
	struct slot slot;
} parts[PARTS] = {
	{"n", FIELD_SIGNED, SLOT(n, SLOT_SIGNED)},
	{"u", FIELD_UNSIGNED, SLOT(u, SLOT_UNSIGNED)},
	{"p", FIELD_HEX, SLOT(p, SLOT_UNSIGNED)},
	{"colour", FIELD_ENUM, SLOT(colour, SLOT_UNSIGNED)},
	{"text", FIELD_STRING, SLOT(text, SLOT_DYNAMIC)},
	{"m", FIELD_SIGNED, SLOT(m, SLOT_SIGNED)},
};

static struct formula *formula_of(unsigned part)
{
	const struct formula_step steps[] = {
		{FORMULA_REGISTER, part},
		{FORMULA_CONSTANT, UINT64_C(8) * parts[part].slot.size},
		{FORMULA_OPERATION,
		 parts[part].field == FIELD_SIGNED ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND},
	};

	return formula_new(steps, part == PART_TEXT ? 1 : G_N_ELEMENTS(steps));
}

static struct field *sample_field(unsigned part)
{
	static const struct enumerator colours[] = {{"RED", 0}, {"GREEN", 1}, {"BLUE", 7}};
	struct field *field = field_new(parts[part].name, parts[part].field);

	field->size = parts[part].slot.size;
	*(part == PART_TEXT ? &field->address : &field->number) = formula_of(part);
	if (part == PART_COLOUR)
		field->enumerators =
			g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(*colours)), colours,
					    G_N_ELEMENTS(colours));
	if (part == PART_M)
		field_add_guard(field, formula_of(PART_P));
	return field;
}

static struct site *sample_site(enum site_role role)
{
	struct site *site = site_new();

	site->role = role;
	site->function = g_strdup("work");
	site->frame = role == SITE_HIT ? NULL : formula_of(PART_U);
	for (unsigned i = 0; i < PARTS; i++)
		if (role == SITE_HIT || i == (role == SITE_CALL_BEGIN ? PART_N : PART_COLOUR))
			g_ptr_array_add(site->fields, sample_field(i));
	return site;
}

/* `slots` has room for all parts. */
static struct layout sample_layout(const struct lowered_site *site, struct slot *slots)
{
	for (unsigned i = 0; i < site->fetches->len; i++)
		for (unsigned part = 0; part < PARTS; part++)
			if (strstr(lowered_fetch(site, i)->expression,
				   arch_register_name(&arch_x86_64, part)))
				slots[i] = parts[part].slot;
	return (struct layout){.fetches = slots,
			       .comm = SLOT(comm, SLOT_DYNAMIC),
			       .size = offsetof(struct raw, strings)};
}

struct event_source *sample_source_new(struct lowered_plan *lowered, const struct layout *layouts,
				       struct event_layout *layout)
{
	struct event_source *source = g_new0(struct event_source, 1);

	source->capture = g_new0(struct capture, 1);
	source->capture->converter = converter_new(lowered, layouts);
	source->layout = layout;
	calls_init(&source->calls, lowered->plan, false);
	return source;
}

void sample_source_free(struct event_source *source)
{
	converter_free(source->capture->converter);
	g_free(source->capture);
	event_source_destroy(source);
	g_free(source);
}

struct event_source *sample_source(bool is_call)
{
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	struct slot slots[2][PARTS];
	struct layout layouts[2];

	plan->arch = &arch_x86_64;
	g_ptr_array_add(plan->sites, sample_site(is_call ? SITE_CALL_BEGIN : SITE_HIT));
	if (is_call)
		g_ptr_array_add(plan->sites, sample_site(SITE_CALL_END));

	owned(lowered_plan) lowered = lower_plan(plan, NULL);
	for (unsigned i = 0; i < plan->sites->len; i++)
		layouts[i] = sample_layout(lowered->sites->pdata[i], slots[i]);
	return sample_source_new(lowered, layouts,
				 event_layout_new(plan, NULL, is_call ? "call" : "entry", 5));
}

char *sample_kernel_filter(const struct event_source *source, unsigned site)
{
	owned(lowered_plan) lowered = lower_plan(source->layout->plan, NULL);

	return filter_for_kernel(source->filter, lowered->plan, lowered->sites->pdata[site]);
}

static uint32_t add_string(struct raw *raw, uint32_t *size, const char *text)
{
	uint32_t length = text ? strlen(text) + 1 : 0;

	memcpy((char *)raw + *size, text ? text : "", length);
	*size += length;
	return length << 16 | (*size - length);
}

const struct event *sample_add(struct event_source *source, unsigned site,
			       const struct sample *sample, struct journal *journal)
{
	struct raw raw = {.n = sample->n,
			  .u = sample->u,
			  .p = sample->p,
			  .colour = sample->colour,
			  .m = sample->m};
	struct record record = {
		.cpu = 1,
		.time = sample->time,
		.data = (const uint8_t *)&raw,
		.size = offsetof(struct raw, strings),
		.tid = sample->tid,
		.site = site,
	};

	raw.comm = add_string(&raw, &record.size, sample->comm ? sample->comm : "cat");
	raw.text = add_string(&raw, &record.size, sample->text);

	bool is_of_call;
	const struct event *event = event_source_build(source, &record, site, journal, &is_of_call);
	if (event)
		journal_commit(journal, event);
	return event;
}

char *sample_read(struct journal *journal, enum encoding encoding)
{
	GString *text = g_string_new(NULL);
	struct reader reader;
	struct reading reading;

	reader_open(&reader, &journal->views[encoding], false);
	do {
		reader_read(&reader, text->len, 4096, UINT64_MAX, &reading);
		for (int i = 0; i < reading.count; i++)
			g_string_append_len(text, reading.pieces[i].iov_base,
					    (gssize)reading.pieces[i].iov_len);
	} while (reading.size);
	reader_close(&reader);
	return g_string_free(text, FALSE);
}
