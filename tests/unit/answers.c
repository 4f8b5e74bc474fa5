#include "tests/unit/answers.h"

#include "fs/engine/compile/command.h"
#include "fs/engine/compile/filter_kernel.h"
#include "fs/engine/compile/sharing.h"
#include "fs/filter/filter_parse.h"
#include "fs/summary/top.h"
#include "resolver/answer.h"
#include "resolver/common/name.h"
#include "resolver/remote/delegate.h"
#include "tests/unit/sample.h"

#include <fcntl.h>

#define VERBS (VERB_ADDRESS_TABLE + 1)
#define IS_ON_KERNEL 0x40
#define IS_CALL 0x80
#define STRING "a\n\xff\"z"

static struct formula *fetched(unsigned fetch)
{
	return formula_new(&(struct formula_step){FORMULA_FETCH, fetch}, 1);
}

static struct field *add_field(struct site *site, const char *name, enum field_kind kind,
			       unsigned fetch)
{
	const struct fetch *source = &g_array_index(site->fetches, struct fetch, fetch);
	struct field *field = field_new(name, kind);

	field->size = source->size;
	field->fetch = fetch;
	if (kind != FIELD_UNKNOWN && kind != FIELD_STRING && !source->count)
		field->number = fetched(fetch);
	g_ptr_array_add(site->fields, field);
	return field;
}

static void add_fields(struct site *site)
{
	struct field *colours = add_field(site, "colours", FIELD_ENUM, 2);
	struct field *counted = add_field(site, "counted", FIELD_STRING, 2);

	colours->enumerators = enumerators_new();
	g_array_append_vals(colours->enumerators, &(struct enumerator){g_strdup("RED"), 0}, 1);
	counted->length = fetched(0);
	counted->guards = g_array_new(FALSE, FALSE, sizeof(unsigned));
	g_array_append_vals(counted->guards, &(unsigned){0}, 1);
	add_field(site, "n", FIELD_SIGNED, 0);
	add_field(site, "text", FIELD_STRING, 1)->limit = 3;
	add_field(site, "flag", FIELD_BOOL, 0);
	add_field(site, "real", FIELD_FLOAT, 0);
	add_field(site, "code", FIELD_SYMBOL, 0);
	add_field(site, "gone", FIELD_UNKNOWN, 0);
}

static struct site *add_site(struct plan *plan, enum site_role role)
{
	const struct fetch fetches[] = {{g_strdup("%di"), FETCH_SIGNED, 8, 0},
					{g_strdup("+0(%si)"), FETCH_STRING, 0, 0},
					{g_strdup("@+-8"), FETCH_UNSIGNED, 2, 4}};
	struct site *site = site_new();

	site->role = role;
	site->place = plan->kind == PLAN_KERNEL ? g_strdup("module:work+4") : NULL;
	site->function = g_strdup("work");
	site->description = g_strdup("work+0x4");
	site->caller = g_strdup("+0(%sp):u64");
	site->frame = fetched(0);
	g_array_append_vals(site->fetches, fetches, G_N_ELEMENTS(fetches));
	g_ptr_array_add(plan->sites, site);
	return site;
}

struct plan *answers_plan(enum plan_kind kind, enum point_kind point)
{
	static const struct formula_step sum[] = {
		{FORMULA_FETCH, 0}, {FORMULA_CONSTANT, 1}, {FORMULA_OPERATION, OPERATION_ADD}};
	struct plan *plan = plan_new(kind);
	struct site *first = add_site(plan, point == POINT_CALL ? SITE_CALL_BEGIN : SITE_HIT);

	add_fields(first);
	first->condition = formula_new(sum, G_N_ELEMENTS(sum));
	if (point == POINT_CALL) {
		struct site *end = add_site(plan, SITE_CALL_END);

		end->return_address = fetched(0);
		end->is_borrowed = true;
		add_site(plan, SITE_CALL_WHOLE);
		add_site(plan, SITE_TAIL)->return_address = fetched(0);
	} else {
		add_site(plan, SITE_LOOP);
		add_site(plan, SITE_LOOP_EXIT);
	}
	plan->args = g_strdup("n text");
	plan->source = g_strdup("DWARF");
	g_ptr_array_add(plan->notes, g_strdup("gone is ?"));
	g_ptr_array_add(plan->modules, g_strdup("module"));
	return plan;
}

GBytes *answers_pack(enum verb verb, enum plan_kind kind, enum point_kind point, struct reply reply)
{
	struct wire wire = {.out = g_byte_array_new()};
	uint8_t asked = verb | (kind == PLAN_KERNEL ? IS_ON_KERNEL : 0) |
			(point == POINT_CALL ? IS_CALL : 0);

	wire_plain(&wire, asked);
	wire_reply(&wire, &reply);
	return g_byte_array_free_to_bytes(wire.out);
}

static GBytes *pack_block(enum verb verb, const void *bytes, size_t size)
{
	g_autoptr(GBytes) block = g_bytes_new(bytes, size);

	return answers_pack(verb, PLAN_KERNEL, POINT_ENTRY,
			    (struct reply){.stamp = 1, .block = block});
}

/* Two functions, at 0 and at 16. */
static GBytes *pack_address_table(void)
{
	static const struct {
		uint32_t counts[4], stretches[2][4];
		char text[sizeof("work\0rest\0")];
	} address_table = {
		{0, 0, 2, sizeof("work\0rest")}, {{0, 0, 16, 0}, {16, 0, 16, 5}}, "work\0rest"};

	return pack_block(VERB_ADDRESS_TABLE, &address_table,
			  offsetof(typeof(address_table), text) + sizeof(address_table.text));
}

GPtrArray *answers_examples(void)
{
	GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	for (int i = 0; i < 4; i++) {
		enum plan_kind kind = i & 1 ? PLAN_KERNEL : PLAN_PROGRAM;
		enum point_kind point = i & 2 ? POINT_CALL : POINT_ENTRY;
		owned(plan) plan = answers_plan(kind, point);

		g_ptr_array_add(all,
				answers_pack(VERB_PLAN, kind, point, (struct reply){.plan = plan}));
	}
	g_ptr_array_add(all, pack_address_table());
	g_ptr_array_add(all, pack_block(VERB_LIST, "a%20b\0rest\0w\xc3\xb6rk",
					sizeof("a%20b\0rest\0w\xc3\xb6rk")));
	g_ptr_array_add(all, answers_pack(VERB_INFO, PLAN_PROGRAM, POINT_ENTRY,
					  (struct reply){.text = "function work\nsource DWARF\n"}));
	g_ptr_array_add(all, answers_pack(VERB_LOOKUP, PLAN_PROGRAM, POINT_ENTRY,
					  (struct reply){.code = ENOENT, .text = "no work; list"}));
	return all;
}

static void assert_line(const char *text, const char *forbidden)
{
	g_assert_true(text_is_printable(text, "") && !strpbrk(text, forbidden));
}

/* The command has the words that the daemon meant it to have, and no others. */
static void use_commands(const struct plan *plan, const struct filter *filter)
{
	struct kernel_event event = {.name = "group/event", .site_count = 1};

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		g_autofree char *command = command_text(plan, &event, i, true);
		g_auto(GStrv) words = g_strsplit(command, " ", -1);
		g_autofree char *kernel = filter ? filter_for_kernel(filter, plan, site) : NULL;

		g_free(command_signature(plan, site, kernel, true));
		assert_line(command, "#;");
		assert_line(kernel ?: "", "\\");
		g_assert_cmpuint(g_strv_length(words), ==,
				 3 + site->fetches->len + !!command_strings(site) + !!site->caller);
	}
}

/* Lays a record out as the kernel would, and returns it. Every byte of a number is `filling`. */
static GByteArray *lay_out(const struct site *site, uint8_t filling, struct layout *layout)
{
	GByteArray *record = g_byte_array_new();

	*layout = (struct layout){.fetches = g_new0(struct slot, site->fetches->len + 1)};
	for (unsigned i = 0; i < site->fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(site->fetches, struct fetch, i);
		uint32_t place = 0;
		struct slot *slot = &layout->fetches[i];

		*slot = (struct slot){record->len, sizeof(place), SLOT_DYNAMIC};
		if (fetch->kind == FETCH_STRING || fetch->kind == FETCH_USER_STRING) {
			g_byte_array_append(record, (guint8 *)&place, sizeof(place));
			continue;
		}
		slot->size = fetch->size * MAX(fetch->count, 1);
		slot->kind = fetch->count		   ? SLOT_ARRAY
			     : fetch->kind == FETCH_SIGNED ? SLOT_SIGNED
							   : SLOT_UNSIGNED;
		for (unsigned left = slot->size; left; left--)
			g_byte_array_append(record, &filling, 1);
	}
	layout->size = record->len;
	for (unsigned i = 0; i < site->fetches->len; i++)
		if (layout->fetches[i].kind == SLOT_DYNAMIC)
			memcpy(record->data + layout->fetches[i].offset,
			       &(uint32_t){sizeof(STRING) << 16 | layout->size}, sizeof(uint32_t));
	return g_byte_array_append(record, (guint8 *)STRING, sizeof(STRING));
}

/* Into just the room that the daemon would set aside, so that the sanitizer sees an overrun. */
static void use_event(const struct event *event, struct top *top)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		g_autofree char *line = g_malloc(format_bound(event));

		format_event(&(struct formatter){.encoding = encoding}, event, line)[-1] = '\0';
		assert_line(line, "");
	}
	if (top)
		top_add(top, event);
}

/* As attachment_open, without the kernel. Adds a record for each site. */
static struct event_source *source_for(struct plan *plan, struct target *target, uint8_t filling,
				       GPtrArray *records)
{
	g_autofree struct layout *layouts = g_new(struct layout, plan->sites->len);
	owned(sharing) sharing = sharing_new(plan, NULL, true);

	for (unsigned i = 0; i < plan->sites->len; i++)
		g_ptr_array_add(records, lay_out(plan->sites->pdata[i], filling, &layouts[i]));

	struct event_source *source =
		sample_source_new(plan, layouts, event_layout_new(plan, target, "point", 1));
	if (plan_has_idle_hits(plan))
		source->breakpoints = breakpoints_new(plan, NULL, sharing->recorded_as);
	for (unsigned i = 0; i < plan->sites->len; i++)
		g_free(layouts[i].fetches);
	return source;
}

/* Hits each site twice, since a tail site comes after the returns that need it. */
static void use_sites(struct plan *plan, struct target *target, uint8_t filling,
		      const struct filter *filter)
{
	g_autoptr(GPtrArray) records =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	owned(event_source) source = source_for(plan, target, filling, records);
	owned(top) top = NULL;
	struct journal journal;

	journal_init(&journal, 4096, false);
	top_parse("colours counted code function", plan, &top, NULL);
	for (unsigned hit = 0; hit < 2 * records->len; hit++) {
		unsigned site = hit % records->len;
		const GByteArray *bytes = records->pdata[site];
		struct record record = {.time = UINT64_C(1) << 40,
					.data = bytes->data,
					.size = bytes->len,
					.site = site};
		bool is_of_call;
		const struct event *event =
			event_source_build(source, &record, site, &journal, &is_of_call);

		if (event && filter)
			filter_passes(filter, event);
		if (event)
			use_event(event, top);
	}
	journal_destroy(&journal);
}

static void use_plan(struct plan *plan, struct target *target)
{
	owned(filter) filter = NULL;
	g_autofree char *unseen = plan_describe_omitted(plan, NULL);

	filter_parse("n > 1 || text == \"a\" || counted ~ \"a*\" || !flag || real < 1 || code",
		     plan, &filter, NULL);
	assert_line(unseen, "");
	assert_line(plan->args, "");
	use_commands(plan, filter);
	use_sites(plan, target, 0, filter);
	use_sites(plan, target, 0x81, filter);
}

static void use_name(const char *name)
{
	assert_line(name, " /");
	g_assert_cmpuint(strlen(name), <=, NAME_MAX);
}

static void use_answer(struct target *target, enum verb verb, enum point_kind point)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) names = verb == VERB_LIST ? target_list(target, &error) : NULL;
	g_autofree char *text = verb == VERB_INFO    ? target_info(target, "work", &error)
				: verb == VERB_LINES ? target_lines(target, "work", &error)
						     : NULL;
	owned(plan) plan =
		verb == VERB_PLAN
			? target_plan(target, "work", &(struct point){.kind = point}, NULL, &error)
			: NULL;

	if (verb == VERB_LOOKUP)
		target_lookup(target, "work", &error);
	for (unsigned i = 0; names && i < names->len; i++)
		use_name(names->pdata[i]);
	for (uint64_t address = 0, offset; verb == VERB_ADDRESS_TABLE && address < 64;
	     address += 8) {
		use_name(target_symbolize(target, address, &offset) ?: "");
		target_file_offset(target, address, 0, 0, &offset);
	}
	if (plan)
		use_plan(plan, target);
	g_assert_true(text_is_printable(text ?: "", "\n"));
	g_assert_true(!error || error->code > 0);
}

struct stand_in {
	struct delegate delegate;
	const char *answer; /* to the first question; any other is for an address table */
	size_t size;
	bool was_taken;
};

/* Copied, so as to lie aligned as it does in the daemon. */
static bool offer(struct question *question, const char *answer, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(answer, size);

	return question->take(question, bytes);
}

static bool ask(struct delegate *delegate, struct question *question, GError **error)
{
	struct stand_in *stand_in = (struct stand_in *)delegate;
	const char *answer = g_steal_pointer(&stand_in->answer);
	g_autoptr(GBytes) address_table = answer ? NULL : pack_address_table();

	if (address_table)
		return offer(question, (const char *)g_bytes_get_data(address_table, NULL) + 1,
			     g_bytes_get_size(address_table) - 1);
	stand_in->was_taken = offer(question, answer, stand_in->size);
	return stand_in->was_taken || refuse(error, EIO, "it makes no sense");
}

bool answers_take(const char *input, size_t size)
{
	if (!size)
		return false;

	uint8_t asked = *input;
	struct stand_in stand_in = {{.ask = ask}, input + 1, size - 1, false};
	struct resolver *resolver = resolver_new(
		&(struct resolver_options){.max_sites = 64, .delegate = &stand_in.delegate});
	owned_fd file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	struct target *target = asked & IS_ON_KERNEL
					? resolver_kernel(resolver, NULL, NULL)
					: resolver_program(resolver, file, "program", NULL, NULL);

	use_answer(target, (asked & ~(IS_ON_KERNEL | IS_CALL)) % VERBS,
		   asked & IS_CALL ? POINT_CALL : POINT_ENTRY);
	target_unref(target);
	resolver_free(resolver);
	return stand_in.was_taken;
}
