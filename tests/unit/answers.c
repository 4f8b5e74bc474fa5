#include "tests/unit/answers.h"

#include "arch/machines.h"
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

static struct formula *in_register(unsigned number)
{
	return formula_new(&(struct formula_step){FORMULA_REGISTER, number}, 1);
}

static struct formula *behind(enum formula_step_kind kind, uint64_t operand)
{
	return formula_new((struct formula_step[]){{kind, operand}, {FORMULA_LOAD, 8}}, 2);
}

static struct field *add_field(struct site *site, const char *name, enum field_kind kind,
			       struct formula *address)
{
	struct field *field = field_new(name, kind);

	field->size = sizeof(uint64_t);
	field->address = address;
	if (kind != FIELD_UNKNOWN && !address)
		field->number = in_register(0);
	g_ptr_array_add(site->fields, field);
	return field;
}

static void add_fields(struct site *site, enum plan_kind kind)
{
	struct field *colours =
		add_field(site, "colours", FIELD_ENUM,
			  kind == PLAN_KERNEL ? behind(FORMULA_SYMBOL, site_intern(site, "table"))
					      : behind(FORMULA_STATIC, 8));
	struct field *counted = add_field(site, "counted", FIELD_STRING, in_register(2));

	colours->size = 2;
	colours->count = 4;
	colours->enumerators = enumerators_new();
	g_array_append_vals(colours->enumerators, &(struct enumerator){g_strdup("RED"), 0}, 1);
	counted->length = in_register(0);
	field_add_guard(counted, in_register(0));
	add_field(site, "n", FIELD_SIGNED, NULL);
	add_field(site, "text", FIELD_STRING, in_register(1))->limit = 3;
	add_field(site, "flag", FIELD_BOOL, NULL);
	add_field(site, "real", FIELD_FLOAT, NULL);
	add_field(site, "code", FIELD_SYMBOL, NULL);
	add_field(site, "gone", FIELD_UNKNOWN, NULL);
}

static struct site *add_site(struct plan *plan, enum site_role role)
{
	struct site *site = site_new();

	site->role = role;
	if (plan->kind == PLAN_KERNEL) {
		site->module = g_strdup("module");
		site->symbol = g_strdup("work");
		site->symbol_offset = 4;
	}
	site->function = g_strdup("work");
	site->description = g_strdup("work+0x4");
	site->caller = behind(FORMULA_REGISTER, arch_x86_64.stack_pointer);
	site->frame = in_register(0);
	g_ptr_array_add(plan->sites, site);
	return site;
}

struct plan *answers_plan(enum plan_kind kind, enum point_kind point)
{
	static const struct formula_step sum[] = {
		{FORMULA_REGISTER, 0}, {FORMULA_CONSTANT, 1}, {FORMULA_OPERATION, OPERATION_ADD}};
	struct plan *plan = plan_new(kind);
	struct site *first = add_site(plan, point == POINT_CALL ? SITE_CALL_BEGIN : SITE_HIT);

	plan->arch = &arch_x86_64;
	add_fields(first, kind);
	first->condition = formula_new(sum, G_N_ELEMENTS(sum));
	if (point == POINT_CALL) {
		struct site *end = add_site(plan, SITE_CALL_END);

		end->return_address = in_register(0);
		end->is_in_callee = true;
		add_site(plan, SITE_CALL_WHOLE);
		add_site(plan, SITE_TAIL)->return_address = in_register(0);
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
static void use_commands(const struct lowered_plan *lowered, const struct filter *filter)
{
	const struct plan *plan = lowered->plan;
	struct kernel_event event = {.name = "group/event", .site_count = 1};

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct lowered_site *site = lowered->sites->pdata[i];
		g_autofree char *command = command_text(lowered, &event, i, true);
		g_auto(GStrv) words = g_strsplit(command, " ", -1);
		g_autofree char *kernel = filter ? filter_for_kernel(filter, plan, site) : NULL;

		g_free(command_signature(plan, site, kernel, true));
		assert_line(command, "#;");
		assert_line(kernel ?: "", "\\");
		g_assert_cmpuint(g_strv_length(words), ==,
				 3 + site->fetches->len + !!command_strings(site) +
					 !!site->caller.expression);
	}
}

/* Lays a record out as the kernel would, and returns it. Every byte of a number is `filling`. */
static GByteArray *lay_out(const struct lowered_site *site, uint8_t filling, struct layout *layout)
{
	GByteArray *record = g_byte_array_new();

	*layout = (struct layout){.fetches = g_new0(struct slot, site->fetches->len + 1)};
	for (unsigned i = 0; i < site->fetches->len; i++) {
		const struct fetch *fetch = lowered_fetch(site, i);
		uint32_t place = 0;
		struct slot *slot = &layout->fetches[i];

		*slot = (struct slot){record->len, sizeof(place), SLOT_DYNAMIC};
		if (fetch_is_string(fetch)) {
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
static struct event_source *source_for(struct lowered_plan *lowered, struct target *target,
				       uint8_t filling, GPtrArray *records)
{
	struct plan *plan = lowered->plan;
	g_autofree struct layout *layouts = g_new(struct layout, plan->sites->len);
	owned(sharing) sharing = sharing_new(lowered, NULL, true);

	for (unsigned i = 0; i < plan->sites->len; i++)
		g_ptr_array_add(records, lay_out(lowered->sites->pdata[i], filling, &layouts[i]));

	struct event_source *source =
		sample_source_new(lowered, layouts, event_layout_new(plan, target, "point", 1));
	if (plan_has_idle_hits(plan))
		source->breakpoints = breakpoints_new(plan, NULL, sharing->recorded_as);
	for (unsigned i = 0; i < plan->sites->len; i++)
		g_free(layouts[i].fetches);
	return source;
}

/* Hits each site twice, since a tail site comes after the returns that need it. */
static void use_sites(struct lowered_plan *lowered, struct target *target, uint8_t filling,
		      const struct filter *filter)
{
	g_autoptr(GPtrArray) records =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	owned(event_source) source = source_for(lowered, target, filling, records);
	owned(top) top = NULL;
	struct journal journal;

	journal_init(&journal, 4096, false);
	top_parse("colours counted code function", lowered->plan, &top, NULL);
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

/* False if the engine turns it down. */
static bool use_plan(struct plan *plan, struct target *target)
{
	owned(lowered_plan) lowered = lower_plan(plan, NULL);
	owned(filter) filter = NULL;
	g_autofree char *unseen = plan_describe_omitted(plan, NULL);

	filter_parse("n > 1 || text == \"a\" || counted ~ \"a*\" || !flag || real < 1 || code",
		     plan, &filter, NULL);
	assert_line(unseen, "");
	assert_line(plan->args, "");
	if (!lowered)
		return false;
	use_commands(lowered, filter);
	use_sites(lowered, target, 0, filter);
	use_sites(lowered, target, 0x81, filter);
	return true;
}

static void use_name(const char *name)
{
	assert_line(name, " /");
	g_assert_cmpuint(strlen(name), <=, NAME_MAX);
}

static bool use_answer(struct target *target, enum verb verb, enum point_kind point)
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
	g_assert_true(text_is_printable(text ?: "", "\n"));
	g_assert_true(!error || error->code > 0);
	return !plan || use_plan(plan, target);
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

	bool is_usable = use_answer(target, (asked & ~(IS_ON_KERNEL | IS_CALL)) % VERBS,
				    asked & IS_CALL ? POINT_CALL : POINT_ENTRY);
	target_unref(target);
	resolver_free(resolver);
	return stand_in.was_taken && is_usable;
}
