#include "tests/unit/answers.h"

#include "arch/machines.h"
#include "fs/filter/filter_parse.h"
#include "fs/probe/state/breakpoints.h"
#include "fs/summary/summary.h"
#include "resolver/answer.h"
#include "resolver/common/name.h"
#include "resolver/remote/delegate.h"
#include "resolver/target/target_kind.h"
#include "resolver/target/task_value.h"
#include "resolver/unwind/rule_map.h"
#include "resolver/unwind/unwind_table.h"
#include "resolver/value/bind/task_fields.h"
#include "tests/unit/sample.h"

#include <fcntl.h>

#define VERBS (VERB_TASK_VALUE + 1)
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
	enumerators_add(colours->enumerators, "RED", 0, 0);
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
		plan->saved_count = 2;
		g_ptr_array_add(first->saved, in_register(1));
		g_ptr_array_add(first->saved, NULL);
		add_field(end, "out.text", FIELD_STRING, behind(FORMULA_SAVED, 1));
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

struct plan *answers_task_value(void)
{
	struct plan *plan = plan_new(PLAN_KERNEL);
	struct site *site = site_new();
	struct field *name = add_field(site, TASK_VALUE_NAME ".name", FIELD_STRING,
				       behind(FORMULA_HIT, HIT_FACT_TASK));

	field_add_guard(name, behind(FORMULA_HIT, HIT_FACT_TASK));
	g_ptr_array_add(plan->sites, site);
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
		uint32_t counts[4], bounds[4], stretches[2][4];
		char text[sizeof("work\0rest\0")];
	} address_table = {{0, 0, 2, sizeof("work\0rest")},
			   {0, 0, 16, 0},
			   {{0, 0, 16, 0}, {16, 0, 16, 5}},
			   "work\0rest"};

	return pack_block(VERB_ADDRESS_TABLE, &address_table,
			  offsetof(typeof(address_table), text) + sizeof(address_table.text));
}

static GBytes *pack_unwind_table(void)
{
	g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct unwind_rule));
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct unwind_row));

	g_array_append_vals(rules, (struct unwind_rule[]){{0}, rule_at_entry(arch_running())}, 2);
	g_array_append_vals(rows, (struct unwind_row[]){{8, 1}, {32, 0}}, 2);

	g_autoptr(GBytes) block = unwind_table_pack(arch_running(), rules, rows);
	return answers_pack(VERB_UNWIND_TABLE, PLAN_PROGRAM, POINT_ENTRY,
			    (struct reply){.block = block});
}

/* Two calls, one within the other. */
static GBytes *pack_inline_table(void)
{
	static const uint32_t innermost[INLINE_WINDOW] = {[8] = 1, [16] = 2};
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct inline_call));
	g_autoptr(GString) text = g_string_new_len("work\0rest", sizeof("work\0rest"));

	g_array_append_vals(calls, (struct inline_call[]){{0, 0}, {5, 1}}, 2);

	g_autoptr(GBytes) block = inline_table_pack(innermost, calls, text);
	return answers_pack(VERB_INLINE_TABLE, PLAN_PROGRAM, POINT_ENTRY,
			    (struct reply){.block = block});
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

	owned(plan) value = answers_task_value();
	g_ptr_array_add(all, answers_pack(VERB_TASK_VALUE, PLAN_KERNEL, POINT_ENTRY,
					  (struct reply){.plan = value}));
	g_ptr_array_add(all, pack_address_table());
	g_ptr_array_add(all, pack_unwind_table());
	g_ptr_array_add(all, pack_inline_table());
	g_ptr_array_add(all, pack_block(VERB_LIST, "a%20b\0rest\0w\xc3\xb6rk",
					sizeof("a%20b\0rest\0w\xc3\xb6rk")));
	g_ptr_array_add(all, answers_pack(VERB_INFO, PLAN_PROGRAM, POINT_ENTRY,
					  (struct reply){.text = "function work\nsource DWARF\n"}));
	g_ptr_array_add(all,
			answers_pack(VERB_RELATED, PLAN_PROGRAM, POINT_ENTRY,
				     (struct reply){.text = "\tsome\nrest\t\nputs\t/lib/../c\n"}));
	g_ptr_array_add(all, answers_pack(VERB_LOOKUP, PLAN_PROGRAM, POINT_ENTRY,
					  (struct reply){.code = ENOENT, .text = "no work; list"}));
	return all;
}

static void assert_line(const char *text, const char *forbidden)
{
	g_assert_true(text_is_printable(text, "") && !strpbrk(text, forbidden));
}

/* A block as the site's program would write it. Every byte of a number is `filling`. */
static GByteArray *lay_out(const struct site_layout *site, uint8_t filling)
{
	const struct record_layout *layout = &site->record;
	GByteArray *block = g_byte_array_set_size(g_byte_array_new(), layout->size);
	struct record_string string = {layout->size, strlen(STRING)};

	memset(block->data, filling, layout->size);
	block->data[COMM_SIZE - 1] = '\0';
	memset(block->data + layout->names.offset, 0, layout->names.size);
	for (unsigned i = 0; i < site->site->fields->len; i++) {
		const struct record_value *value = &layout->fields[i];

		if (value->size)
			block->data[value->status_offset] = VALUE_WHOLE;
		if (((const struct field *)site->site->fields->pdata[i])->kind == FIELD_STRING)
			memcpy(block->data + value->offset, &string, sizeof(string));
	}
	return g_byte_array_append(block, (guint8 *)STRING, string.length);
}

/* Into just the room that the daemon would set aside, so that the sanitizer sees an overrun. */
static void use_event(const struct event *event, struct summary *summary)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		g_autofree char *line = g_malloc(format_bound(event));

		format_event(&(struct formatter){.encoding = encoding}, event, line)[-1] = '\0';
		assert_line(line, "");
	}
	if (summary)
		summary_add_event(summary, event);
}

/* `begin` is a call's beginning, and counts only at its end. */
static void use_hit(const struct event_source *source, unsigned site, unsigned begin,
		    uint8_t filling, struct summary *summary)
{
	const struct site_layout *sites = source->layout->sites;
	g_autoptr(GByteArray) block = lay_out(&sites[site], filling);
	g_autoptr(GByteArray) begun = lay_out(&sites[begin], filling);
	struct record record = {.time = UINT64_C(1) << 40, .hit = {site, block->len, block->data}};
	struct event_source unfiltered = {.layout = source->layout};
	struct journal journal;

	if (sites[site].site->role == SITE_CALL_END)
		record.begin = (struct site_values){begin, begun->len, begun->data};
	journal_init(&journal, 4096, false);

	const struct event *event = event_source_build(&unfiltered, &record, &journal);
	if (source->filter)
		filter_passes(source->filter, event);
	use_event(event, summary);
	journal_destroy(&journal);
}

static void use_sites(const struct event_source *source)
{
	const struct plan *plan = source->layout->plan;
	owned(aggregation) aggregation =
		aggregation_parse("colours counted code function", "", plan, NULL);
	owned(summary) summary = aggregation ? summary_new(aggregation) : NULL;
	unsigned begin = 0;

	for (unsigned i = 0; i < plan->sites->len; i++) {
		enum site_role role = source->layout->sites[i].site->role;

		if (role == SITE_CALL_BEGIN)
			begin = i;
		if (role == SITE_CALL_BEGIN || site_is_auxiliary(role))
			continue;
		if (source->filter)
			sample_filter_share(source, i);
		use_hit(source, i, begin, 0, summary);
		use_hit(source, i, begin, 0x81, summary);
	}
}

/* False if the engine turns it down. */
static bool use_plan(struct plan *plan, struct target *target)
{
	g_autofree char *unseen = plan_describe_omitted(plan, NULL);

	assert_line(unseen, "");
	assert_line(plan->args, "");
	if (!sample_compile(plan))
		return false;

	owned(event_source) source = sample_source_new(event_layout_new(plan, target, "point", 1));
	filter_parse("n > 1 || text == \"a\" || counted ~ \"a*\" || !flag || real < 1 || code",
		     plan, &source->filter, NULL);
	use_sites(source);
	return true;
}

static void use_name(const char *name)
{
	assert_line(name, " /");
	g_assert_cmpuint(strlen(name), <=, NAME_MAX);
}

static struct plan *plan_with_task_value(struct target *target, GError **error)
{
	owned(plan) plan = answers_plan(PLAN_PROGRAM, POINT_ENTRY);

	add_field(plan->sites->pdata[0], "own", FIELD_UNKNOWN, NULL)->task_word = g_strdup("$task");
	return plan_fill_task_words(plan, target, error) ? g_steal_pointer(&plan) : NULL;
}

static void use_unwind_table(struct target *target)
{
	for (uint64_t offset = 0; offset < 64; offset += 8)
		g_assert_cmpuint(target_unwind_rule(target, offset)->kind, <, UNWIND_KINDS);
}

static void use_inline_table(struct target *target)
{
	g_autoptr(GBytes) block = target->ops->inline_table(target, 0, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	for (uint64_t address = 0; block && address < 64; address += 8)
		inline_table_add_names(block, address, names);
	for (unsigned i = 0; i < names->len; i++)
		use_name(names->pdata[i]);
}

static void use_related(struct target *target, GError **error)
{
	owned(related) related = target_related(target, "work", RELATION_CALLEES, error);

	for (GTreeNode *each = related ? g_tree_node_first(related->places) : NULL; each;
	     each = g_tree_node_next(each)) {
		use_name(g_tree_node_key(each));
		assert_line(g_tree_node_value(each), "");
		g_assert_null(strstr(g_tree_node_value(each), "/../"));
	}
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

	if (verb == VERB_TASK_VALUE)
		plan = plan_with_task_value(target, &error);
	if (verb == VERB_UNWIND_TABLE)
		use_unwind_table(target);
	if (verb == VERB_INLINE_TABLE)
		use_inline_table(target);
	if (verb == VERB_RELATED)
		use_related(target, &error);
	if (verb == VERB_TYPE)
		text = target_type(target, "work", "order", &error);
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
