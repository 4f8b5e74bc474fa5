#include "tests/unit/sample.h"

#include "fs/engine/capture/kind.h"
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

enum {
	FETCH_N,
	FETCH_U,
	FETCH_P,
	FETCH_COLOUR,
	FETCH_TEXT,
	FETCH_M,
	FETCHES
};

static const struct {
	const char *name;
	enum field_kind field;
	enum fetch_kind fetch;
	struct slot slot;
} parts[FETCHES] = {
	{"n", FIELD_SIGNED, FETCH_SIGNED, SLOT(n, SLOT_SIGNED)},
	{"u", FIELD_UNSIGNED, FETCH_UNSIGNED, SLOT(u, SLOT_UNSIGNED)},
	{"p", FIELD_HEX, FETCH_UNSIGNED, SLOT(p, SLOT_UNSIGNED)},
	{"colour", FIELD_ENUM, FETCH_UNSIGNED, SLOT(colour, SLOT_UNSIGNED)},
	{"text", FIELD_STRING, FETCH_STRING, SLOT(text, SLOT_DYNAMIC)},
	{"m", FIELD_SIGNED, FETCH_SIGNED, SLOT(m, SLOT_SIGNED)},
};

static struct formula *fetched(unsigned fetch)
{
	return formula_new(&(struct formula_step){FORMULA_FETCH, fetch}, 1);
}

static struct field *sample_field(unsigned fetch)
{
	static const struct enumerator colours[] = {{"RED", 0}, {"GREEN", 1}, {"BLUE", 7}};
	struct field *field = field_new(parts[fetch].name, parts[fetch].field);

	field->size = parts[fetch].slot.size;
	field->fetch = fetch;
	if (fetch != FETCH_TEXT)
		field->number = fetched(fetch);
	if (fetch == FETCH_COLOUR)
		field->enumerators =
			g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(*colours)), colours,
					    G_N_ELEMENTS(colours));
	if (fetch == FETCH_M)
		field->guards = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(unsigned)),
						    &(unsigned){FETCH_P}, 1);
	return field;
}

static struct site *sample_site(enum site_role role)
{
	struct site *site = site_new();

	site->role = role;
	site->function = g_strdup("work");
	site->frame = fetched(FETCH_U);
	for (unsigned i = 0; i < FETCHES; i++) {
		struct fetch fetch = {g_strdup("%di"), parts[i].fetch, parts[i].slot.size, 0};

		g_array_append_val(site->fetches, fetch);
		if (role == SITE_HIT || i == (role == SITE_CALL_BEGIN ? FETCH_N : FETCH_COLOUR))
			g_ptr_array_add(site->fields, sample_field(i));
	}
	return site;
}

struct event_source *sample_source_new(struct plan *plan, const struct layout *layouts,
				       struct event_layout *layout)
{
	struct event_source *source = g_new0(struct event_source, 1);

	source->capture = g_new0(struct capture, 1);
	source->capture->converter = converter_new(plan, layouts);
	source->layout = layout;
	calls_init(&source->calls, plan, false);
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
	struct slot slots[FETCHES];
	struct layout layout = {.fetches = slots,
				.comm = SLOT(comm, SLOT_DYNAMIC),
				.size = offsetof(struct raw, strings)};

	for (unsigned i = 0; i < FETCHES; i++)
		slots[i] = parts[i].slot;
	g_ptr_array_add(plan->sites, sample_site(is_call ? SITE_CALL_BEGIN : SITE_HIT));
	if (is_call)
		g_ptr_array_add(plan->sites, sample_site(SITE_CALL_END));
	return sample_source_new(plan, (struct layout[]){layout, layout},
				 event_layout_new(plan, NULL, is_call ? "call" : "entry", 5));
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
