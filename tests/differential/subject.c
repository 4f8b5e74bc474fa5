#include "tests/differential/subject.h"

#include "fs/engine/compile/value/string_code.h"
#include "fs/event/address_text.h"
#include "fs/event/in_words.h"
#include "tests/differential/chance.h"

#include <float.h>
#include <math.h>

#define FUNCTION "ab"

static char any_letter(void)
{
	static const char rare[] = "\0\xff\x80-]![\\*?^ 1A";

	return one_in(8) ? rare[below(sizeof(rare) - 1)] : (char)('a' + below(3));
}

static GString *any_word(void)
{
	GString *word = g_string_new(one_in(6) ? FUNCTION : "");

	for (unsigned left = word->len ? 0 : below(one_in(6) ? 70 : 12); left; left--)
		g_string_append_c(word, any_letter());
	return word;
}

/* No code is made of it. */
static struct formula *some_formula(void)
{
	return formula_new(&(struct formula_step){FORMULA_CONSTANT, 1}, 1);
}

static void add_enumerators(const struct subject *subject, struct field *field)
{
	static const char *const names[] = {"A", "B", FUNCTION, "abc", "A"};

	field->enumerators = enumerators_new();
	for (unsigned left = below(G_N_ELEMENTS(names) + 1); left--;)
		enumerators_add(field->enumerators, names[left], (int64_t)ANY_OF(subject->numbers),
				0);
}

static struct field *field_in_words(const struct subject *subject, const char *name)
{
	static const struct field forms[] = {
		{.kind = FIELD_SIGNED, .size = 4, .style = STYLE_ERRNO},
		{.kind = FIELD_HEX, .size = 8, .style = STYLE_ERRNO},
		{.kind = FIELD_HEX, .size = 8, .style = STYLE_FLAGS},
		{.kind = FIELD_UNSIGNED, .size = 4, .style = STYLE_IP},
		{.kind = FIELD_STRING, .limit = IP6_BYTES, .style = STYLE_IP},
		{.kind = FIELD_STRING, .limit = MOST_SOCKADDR_BYTES, .style = STYLE_SOCKADDR},
	};
	struct field *field = field_copy(&ANY_OF(forms));

	field->name = g_strdup(name);
	*(field->limit ? &field->address : &field->number) = some_formula();
	field->length = field->limit ? some_formula() : NULL;
	if (field->style == STYLE_FLAGS) {
		uint64_t mask = one_in(2) ? any_number() : 7;

		field->enumerators = enumerators_new();
		enumerators_add(field->enumerators, "A", (int64_t)(subject->numbers[0] & mask),
				mask);
		enumerators_add(field->enumerators, "B", (int64_t)ANY_OF(subject->numbers), 0);
	}
	return field;
}

static struct field *any_field(const struct subject *subject, const char *name)
{
	static const enum field_kind kinds[] = {
		FIELD_UNKNOWN, FIELD_SIGNED, FIELD_SIGNED, FIELD_UNSIGNED, FIELD_HEX,
		FIELD_BOOL,    FIELD_ENUM,   FIELD_SYMBOL, FIELD_FLOAT,	   FIELD_FLOAT,
		FIELD_FLOAT,   FIELD_STRING, FIELD_STRING, FIELD_STRING,   FIELD_STRING,
	};
	struct field *field = field_new(name, ANY_OF(kinds));

	if (field->kind == FIELD_STRING) {
		field->address = some_formula();
		field->length = one_in(5) ? some_formula() : NULL;
		field->limit = field->length || one_in(6) ? 0 : 1 + below(100);
	} else if (field->kind != FIELD_UNKNOWN) {
		field->size = field->kind == FIELD_FLOAT ? 4 << below(2) : 1 << below(4);
		field->is_signed = field->kind != FIELD_FLOAT && one_in(3);
		field->count = one_in(20) ? 3 : 0;
		*(field->count ? &field->address : &field->number) = some_formula();
	}
	if (field->kind == FIELD_ENUM)
		add_enumerators(subject, field);
	return field;
}

/* A call's two halves have some names in common. */
static void add_site(const struct subject *subject, struct plan *plan, enum site_role role,
		     const char *function)
{
	struct site *site = site_new();

	site->role = role;
	site->function = g_strdup(function);
	site->file_offset = plan->sites->len;
	for (unsigned i = 0; i < SUBJECT_FIELDS; i++) {
		char name[] = {'f', (char)('0' + i), '\0'};

		if (role == SITE_CALL_END ? i < 2 : role != SITE_CALL_BEGIN || !one_in(8))
			g_ptr_array_add(site->fields,
					(one_in(8) ? field_in_words : any_field)(subject, name));
	}
	g_ptr_array_add(plan->sites, site);
}

struct subject *subject_new(void)
{
	static const enum site_role roles[] = {SITE_HIT,      SITE_HIT,	     SITE_HIT,
					       SITE_CALL_END, SITE_CALL_END, SITE_CALL_WHOLE};
	struct subject *subject = g_new0(struct subject, 1);
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	enum site_role role = ANY_OF(roles);

	for (size_t i = 0; i < G_N_ELEMENTS(subject->numbers); i++)
		subject->numbers[i] = any_number();
	for (size_t i = 0; i < G_N_ELEMENTS(subject->words); i++)
		subject->words[i] = any_word();
	subject->clock_offset = one_in(2) ? 0 : (int64_t)any_number();
	subject->has_many_beginnings = role == SITE_CALL_END && one_in(10);

	unsigned beginnings = subject->has_many_beginnings ? 12 : 1 + below(3);
	for (unsigned i = 0; role == SITE_CALL_END && i < beginnings; i++) {
		if (one_in(4))
			add_site(subject, plan, SITE_CALL_BEGIN, "other");
		add_site(subject, plan, SITE_CALL_BEGIN, FUNCTION);
	}
	add_site(subject, plan, role, FUNCTION);
	subject->layout = event_layout_new(plan, NULL, "abc", subject->numbers[0]);
	subject->site = &subject->layout->sites[plan->sites->len - 1];
	return subject;
}

void subject_free(struct subject *subject)
{
	for (size_t i = 0; i < G_N_ELEMENTS(subject->words); i++)
		g_string_free(subject->words[i], TRUE);
	event_layout_unref(subject->layout);
	g_free(subject);
}

/* What most values of one event are near to. */
struct theme {
	const struct subject *subject;
	uint64_t number;
	double real;
	const GString *word;
	unsigned padding;
};

static double any_real(uint64_t number)
{
	static const double edges[] = {
		0,	 NAN,	  INFINITY,	FLT_MAX,  0x1.ffffffp127, FLT_MIN,
		DBL_MAX, DBL_MIN, FLT_TRUE_MIN, 0x1p-150, 0x3p-150,	  0x1.000001p0,
	};
	double real = (int64_t)number < 0 && one_in(2) ? (double)(int64_t)number : (double)number;

	if (one_in(2))
		return real + (one_in(2) ? 0 : one_in(2) ? 0.5 : 0.1);
	real = one_in(2) ? ANY_OF(edges) : ldexp(real, (int)below(300) - 200);
	return one_in(3) ? -real : real;
}

static uint64_t near(uint64_t number)
{
	return one_in(2) ? number : one_in(8) ? any_number() : number + below(3) - 1;
}

static uint64_t float_bits(double real, unsigned size)
{
	float single = (float)real;

	return load_number(size == sizeof(single) ? (uint8_t *)&single : (uint8_t *)&real, size,
			   false);
}

static GString *near_word(const struct theme *theme, unsigned longest)
{
	const GString *word = one_in(4) ? ANY_OF(theme->subject->words) : theme->word;
	GString *text = g_string_new_len(word->str, (gssize)word->len);
	g_autofree char *padding = g_strnfill(theme->padding, 'c');

	g_string_insert(text, one_in(2) ? 0 : below(text->len + 1), padding);
	if (text->len && one_in(5))
		g_string_erase(text, below(text->len), 1);
	if (text->len && one_in(5))
		text->str[below(text->len)] = any_letter();
	while (one_in(5)) {
		unsigned place = below(text->len + 1);

		g_string_insert_c(text, place, any_letter());
	}
	return g_string_erase(text, 0, text->len - MIN(text->len, longest));
}

struct in6_addr subject_address(uint64_t number, bool is_short)
{
	uint32_t low = (uint32_t)number;

	return is_short ? ip_mapped(low)
			: (struct in6_addr){.s6_addr32 = {low, number >> 32, low, low}};
}

static GString *near_address(const struct theme *theme, enum field_style style)
{
	struct sockaddr_in6 six = {.sin6_family = one_in(8) ? AF_UNIX : AF_INET6,
				   .sin6_addr = subject_address(near(theme->number), one_in(2))};
	struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {six.sin6_addr.s6_addr32[3]}};

	if (style == STYLE_IP)
		return one_in(2) ? g_string_new_len((char *)&four.sin_addr, sizeof(four.sin_addr))
				 : g_string_new_len((char *)&six.sin6_addr, sizeof(six.sin6_addr));
	return one_in(2) ? g_string_new_len((char *)&four, offsetof(struct sockaddr_in, sin_zero))
			 : g_string_new_len((char *)&six, sizeof(six));
}

/* The bytes after a string are whatever was there before. */
static void write_string(const struct theme *theme, const struct field_layout *field,
			 uint8_t *block, uint32_t *size)
{
	bool is_address = field_is_network_address(field->field);
	unsigned room = MIN(string_most_bytes(field->field), MOST_VALUE_BYTES - *size);
	g_autoptr(GString) text =
		is_address ? near_address(theme, field->field->style) : near_word(theme, room);
	struct record_string string = {*size, text->len};

	if (text->len > room) {
		block[field->value.status_offset] = VALUE_FAULTED;
		return;
	}
	memcpy(block + field->value.offset, &string, sizeof(string));
	memcpy(block + *size, text->str, text->len);
	*size += text->len;
	if (!is_address && one_in(8))
		block[field->value.status_offset] = VALUE_CUT;
}

static uint32_t write_block(const struct theme *theme, const struct site_layout *site,
			    uint8_t *block)
{
	g_autoptr(GString) comm = near_word(theme, COMM_SIZE);
	uint32_t size = site->record.size;

	memset(block, 0, size);
	memcpy(block, comm->str, strlen(comm->str));
	for (unsigned i = 0; i < site->field_count; i++) {
		const struct field_layout *field = &site->fields[i];
		struct record_value value = field->value;
		uint64_t number =
			near(field->field->kind == FIELD_FLOAT ? float_bits(theme->real, value.size)
							       : theme->number);

		memcpy(block + value.offset, &number, MIN(value.size, sizeof(number)));
		if (value.size && one_in(12))
			block[value.status_offset] = VALUE_FAULTED;
		else if (field->field->kind == FIELD_STRING)
			write_string(theme, field, block, &size);
	}
	return size;
}

static void begin_call(const struct theme *theme, struct scratch *scratch, struct event *event)
{
	const struct event_layout *layout = theme->subject->layout;
	struct record_header *header = &scratch->begin.header;

	do
		header->site = below(layout->plan->sites->len - 1);
	while (strcmp(layout->sites[header->site].site->function, FUNCTION) != 0);
	header->time = scratch->header.time - near(theme->number);
	event->duration = scratch->header.time - MIN(header->time, scratch->header.time);
	event->begin = &layout->sites[header->site];
	event->begin_size = write_block(theme, event->begin, scratch->begin.values);
}

struct event *subject_hit(const struct subject *subject, struct scratch *scratch)
{
	struct theme theme = {.subject = subject, .number = ANY_OF(subject->numbers)};
	struct event event = {.site = subject->site};

	theme.real = any_real(theme.number);
	theme.word = ANY_OF(subject->words);
	theme.padding = one_in(2) ? 0 : one_in(8) ? MOST_STRING_BYTES - below(32) : below(40);
	event.cpu = scratch->header.cpu = near(theme.number);
	event.tid = scratch->header.tid = near(theme.number);
	event.time = one_in(2) ? near(theme.number) : any_bits();
	scratch->header.time = event.time - subject->clock_offset;
	event.hit_size = write_block(&theme, subject->site, scratch->values);
	if (subject->site->site->role == SITE_CALL_END)
		begin_call(&theme, scratch, &event);
	event.has_stack = !one_in(4);
	event.stack_size = event.has_stack ? theme.word->len : 0;

	struct event *whole =
		g_malloc(event_size(event.hit_size + event.begin_size + event.stack_size));
	uint8_t *end = mempcpy(whole, &event, offsetof(struct event, data));
	end = mempcpy(end, scratch->values, event.hit_size);
	end = mempcpy(end, scratch->begin.values, event.begin_size);
	memcpy(end, theme.word->str, event.stack_size);
	return whole;
}
