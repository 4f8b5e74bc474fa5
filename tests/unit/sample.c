#include "tests/unit/sample.h"

#include "arch/machines.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/values_code.h"
#include "fs/stream/reader.h"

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
	uint8_t size;
} parts[PARTS] = {
	{"n", FIELD_SIGNED, 4},	   {"u", FIELD_UNSIGNED, 8},  {"p", FIELD_HEX, 8},
	{"colour", FIELD_ENUM, 4}, {"text", FIELD_STRING, 0}, {"m", FIELD_SIGNED, 4},
};

static struct formula *formula_of(unsigned part)
{
	const struct formula_step steps[] = {
		{FORMULA_REGISTER, part},
		{FORMULA_CONSTANT, UINT64_C(8) * parts[part].size},
		{FORMULA_OPERATION,
		 parts[part].field == FIELD_SIGNED ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND},
	};

	return formula_new(steps, part == PART_TEXT ? 1 : G_N_ELEMENTS(steps));
}

static struct field *sample_field(unsigned part)
{
	static const struct enumerator colours[] = {{"RED", 0, 0}, {"GREEN", 1, 0}, {"BLUE", 7, 0}};
	struct field *field = field_new(parts[part].name, parts[part].field);

	field->size = parts[part].size;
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

struct event_source *sample_source_new(struct event_layout *layout)
{
	struct event_source *source = g_new0(struct event_source, 1);

	source->layout = layout;
	return source;
}

void sample_source_free(struct event_source *source)
{
	event_source_destroy(source);
	g_free(source);
}

struct event_source *sample_source(bool is_call)
{
	owned(plan) plan = plan_new(PLAN_PROGRAM);

	plan->arch = &arch_x86_64;
	g_ptr_array_add(plan->sites, sample_site(is_call ? SITE_CALL_BEGIN : SITE_HIT));
	if (is_call)
		g_ptr_array_add(plan->sites, sample_site(SITE_CALL_END));
	return sample_source_new(event_layout_new(plan, NULL, is_call ? "call" : "entry", 5));
}

/* Ends it at `end`. False if it is too long to be a program. */
static bool assembles(struct code *code, struct label end)
{
	code_place(code, end);
	emit_return(code, 1);
	if (code_length(code) > CODE_MOST_INSTRUCTIONS)
		return false;

	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) instructions = code_assemble(code, &error);
	g_assert_no_error(error);
	return instructions;
}

enum filter_share sample_filter_share(const struct event_source *source, unsigned site)
{
	owned(code) code = code_new();
	struct label rejected = code_label(code);
	enum filter_share share =
		emit_filter(code, source->filter, &source->layout->sites[site], 0, rejected);

	g_assert_true(assembles(code, rejected));
	return share;
}

static unsigned compile_site(const struct compilation *compilation, const struct site *site)
{
	const struct formula *own[] = {site->caller, site->condition, site->frame, site->thread,
				       site->return_address};
	owned(code) code = code_new();
	struct label fault = code_label(code);

	emit_values(code, compilation, site);

	unsigned length = code_length(code);
	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		if (own[i])
			emit_formula(code, compilation, site, own[i], fault);
	return assembles(code, fault) ? length : 0;
}

unsigned sample_compile(const struct plan *plan)
{
	struct compilation compilation = {.plan = plan,
					  .is_sleepable = plan->kind == PLAN_PROGRAM,
					  .most_value_bytes = MOST_VALUE_BYTES};
	unsigned longest = 0;

	if (!values_fit(plan, compilation.most_value_bytes, NULL))
		return 0;
	for (unsigned i = 0; i < plan->sites->len; i++) {
		unsigned length = compile_site(&compilation, plan->sites->pdata[i]);

		if (!length)
			return 0;
		longest = MAX(longest, length);
	}
	return longest;
}

/* Into a block of zeros, which is `*size` bytes long so far. */
static void write_part(uint8_t *block, uint32_t *size, const struct record_value *value,
		       unsigned part, const struct sample *sample)
{
	const uint64_t numbers[PARTS] = {sample->n,	 sample->u, sample->p,
					 sample->colour, 0,	    sample->m};

	if ((part == PART_TEXT && !sample->text) || (part == PART_M && !sample->p)) {
		block[value->status_offset] = VALUE_FAULTED;
	} else if (part == PART_TEXT) {
		struct record_string string = {*size, strlen(sample->text)};

		g_assert_cmpuint(*size + string.length, <=, MOST_VALUE_BYTES);
		memcpy(block + string.offset, sample->text, string.length);
		memcpy(block + value->offset, &string, sizeof(string));
		*size += string.length;
	} else {
		memcpy(block + value->offset, &numbers[part], value->size);
	}
}

/* What the site's program would write. */
static struct site_values write_values(uint8_t *block, const struct event_source *source,
				       unsigned index, const struct sample *sample)
{
	const struct site_layout *layout = &source->layout->sites[index];
	const GPtrArray *fields = layout->site->fields;
	uint32_t size = layout->record.size;

	memset(block, 0, size);
	g_strlcpy((char *)block, sample->comm ?: "cat", COMM_SIZE);
	for (unsigned i = 0; i < fields->len; i++) {
		const struct field *field = fields->pdata[i];
		unsigned steps;

		write_part(block, &size, &layout->record.fields[i],
			   formula_steps(field->number ?: field->address, &steps)->operand, sample);
	}
	return (struct site_values){index, size, block};
}

const struct event *sample_add(struct event_source *source, unsigned site,
			       const struct sample *sample, struct journal *journal)
{
	uint8_t blocks[2][MOST_VALUE_BYTES];
	struct record record = {
		.cpu = 1,
		.time = sample->time,
		.tid = sample->tid,
		.pid = 100,
		.hit = write_values(blocks[0], source, site, sample),
	};

	if (source->layout->sites[site].site->role == SITE_CALL_END)
		record.begin = write_values(blocks[1], source, 0, sample);

	const struct event *event = event_source_build(source, &record, journal);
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
