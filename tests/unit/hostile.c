#include "tests/unit/hostile.h"

#include "arch/machines.h"
#include "fs/engine/compile/value/limits.h"
#include "fs/event/print.h"
#include "fs/filter/filter_parse.h"
#include "fs/probe/point_name.h"
#include "fs/summary/summary_text.h"
#include "resolver/common/name.h"
#include "resolver/plan/follow.h"
#include "resolver/symbol/dwarf/index.h"
#include "resolver/symbol/elf/demangle.h"
#include "resolver/symbol/elf/source_name.h"
#include "resolver/symbol/elf/variants.h"
#include "resolver/value/bind/bind_site.h"
#include "tests/unit/hostile_code.h"
#include "tests/unit/hostile_settings.h"
#include "tests/unit/picture.h"
#include "tests/unit/sample.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void assert_printable(const char *text, const char *forbidden)
{
	for (size_t left = strlen(text), size; left; text += size, left -= size) {
		size = printable_length(text, left);
		g_assert_true(size && !strchr(forbidden, *text));
	}
}

static void assert_refusal(bool succeeded, GError **error)
{
	g_assert_true(succeeded ? !*error : *error && (*error)->domain == REFUSAL);
	g_clear_error(error);
}

/* This very program, which has names of every kind to narrow and match. */
static struct target *own_program(void)
{
	static struct target *target;

	if (!target) {
		owned_fd file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
		static struct resolver *resolver;

		resolver = resolver_new(
			&(struct resolver_options){.max_sites = 64, .limits = &bpf_limits});
		target = resolver_program(resolver, file, "/proc/self/exe", NULL, NULL);
	}
	return target;
}

static void feed_names(const char *text, size_t size)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
	g_autofree char *escaped = name_escape(text);
	g_autofree char *quoted = g_malloc(PRINT_BYTE_BOUND * size + 3);
	g_autoptr(GError) error = NULL;
	struct point point;
	size_t stem;

	assert_printable(escaped, " /");
	g_assert_cmpuint(strlen(escaped), <=, NAME_MAX);
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		*print_string(quoted, text, size, encoding) = '\0';
		assert_printable(quoted, "");
	}
	symbol_kind_of(text, &stem);
	assert_printable(listed_name(text, stem, strings), " /");
	g_free(source_name(escaped, &(bool){false}));
	g_strfreev(thunk_names(text));
	g_assert_true(!thunk_is_to(text, "_ZN1aD1Ev") ||
		      (may_have_variants(text) && may_lead_to(text, "_ZN1aD2Ev")));
	assert_refusal(point_name_parse(POINT_ENTRY, text, &point, &error), &error);
	assert_refusal(point_name_parse(POINT_LINE, text, &point, &error), &error);
	assert_refusal(point_name_parse(POINT_OFFSET, text, &point, &error), &error);

	owned(follow_words) follow = follow_parse(text, &error);
	assert_refusal(follow, &error);
	if (*text && size <= NAME_MAX)
		assert_refusal(target_lookup(own_program(), text, &error), &error);
}

/* What the resolver has let through compiles, and no field's name can end its word in an event. */
static void assert_harmless(const struct plan *plan)
{
	g_assert_cmpuint(sample_compile(plan), >, 0);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const GPtrArray *fields = ((const struct site *)plan->sites->pdata[i])->fields;

		for (unsigned j = 0; j < fields->len; j++)
			assert_printable(((struct field *)fields->pdata[j])->name, " \"\\=");
	}
}

static void feed_args(const char *text, G_GNUC_UNUSED size_t size)
{
	g_autoptr(GError) error = NULL;
	owned(plan) plan = target_plan(own_program(), "sample_add", &(struct point){0},
				       &(struct wanted_fields){.args = text}, &error);

	assert_refusal(plan, &error);
	if (plan)
		assert_harmless(plan);
}

static void feed_operands(const char *text, G_GNUC_UNUSED size_t size)
{
	const struct arch *const arches[] = {&arch_x86_64, &arch_i386, &arch_arm64, &arch_ppc64le};

	for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
		struct pc_context context = {
			.arch = arches[i], .limits = &bpf_limits, .operands = text};
		owned(args) args = args_parse(&(struct wanted_fields){0}, NULL);
		owned(plan) plan = plan_new(PLAN_PROGRAM);
		struct site *site = site_new();
		g_autoptr(GError) error = NULL;

		plan->arch = arches[i];
		g_ptr_array_add(plan->sites, site);
		assert_refusal(bind_site(site, &context, args, &error), &error);
		assert_harmless(plan);
	}
}

/* `event` may be NULL. */
static void summarise(const char *by, const char *value, const struct plan *plan,
		      const struct event *event)
{
	g_autoptr(GError) error = NULL;
	owned(aggregation) aggregation = aggregation_parse(by, value, plan, &error);

	assert_refusal(aggregation, &error);
	if (!aggregation || !event)
		return;

	owned(summary) summary = summary_new(aggregation);
	g_autoptr(GString) text = g_string_new(NULL);

	summary_add_event(summary, event);
	summary_print_json(summary, text);
}

static void feed_filter(const char *text, G_GNUC_UNUSED size_t size)
{
	owned(event_source) source = sample_source(false);
	const struct plan *plan = source->layout->plan;
	g_autoptr(GError) error = NULL;
	struct journal journal;

	journal_init(&journal, 4096, false);
	assert_refusal(filter_parse(text, plan, &source->filter, &error), &error);

	const struct event *event =
		sample_add(source, 0, &(struct sample){.p = 1, .text = "x"}, &journal);
	summarise(text, "", plan, event);
	summarise("", text, plan, event);
	if (source->filter)
		sample_filter_share(source, 0);
	journal_destroy(&journal);
}

static void feed_scope(const char *text, G_GNUC_UNUSED size_t size)
{
	owned(scope) scope = NULL;
	g_autoptr(GError) error = NULL;

	assert_refusal(scope_parse(text, &scope, &error), &error);
}

/* Damages a good cache file: each three bytes of the input give a place and what to put there. */
static void feed_index(const char *text, size_t size)
{
	struct index_name name = {.text = 0, .count = 1, .out_of_line = 1};
	struct index_instance instance = {.address = 0x1000};
	struct index_range range = {.start = 0x1000, .size = 16};
	struct index parts = {.names = &name,
			      .instances = &instance,
			      .ranges = &range,
			      .strings = "main",
			      .name_count = 1,
			      .instance_count = 1,
			      .range_count = 1,
			      .strings_size = sizeof("main")};
	owned(index) good = index_pack(&parts);
	size_t length;
	const char *original = g_bytes_get_data(good->block, &length);
	g_autofree char *bytes = g_memdup2(original, length);
	size_t kept = size % 3 == 1 ? (unsigned char)text[size - 1] % (length + 1) : length;

	for (size_t i = 0; i + 2 < size; i += 3)
		bytes[(unsigned char)(text[i] ^ text[i + 1]) % length] = text[i + 2];

	owned_fd file = memfd_create("index", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
	g_assert_true(write(file, bytes, kept) == (ssize_t)kept && fchmod(file, 0600) == 0);

	owned(index) loaded = index_load(path);
	g_assert_true(!loaded == (kept != length || memcmp(bytes, original, length) != 0));
	g_assert_true(!loaded || (index_named(loaded, "main") && index_at(loaded, 0x1008)));
}

static void feed_flame(const char *text, G_GNUC_UNUSED size_t size)
{
	picture_free(picture_draw(text, text, text));
}

static void feed_span(const char *text, G_GNUC_UNUSED size_t size)
{
	feed_span_settings(own_program(), text);
}

static void feed_path(const char *text, G_GNUC_UNUSED size_t size)
{
	feed_point_path(own_program(), text);
}

#define EXAMPLES(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct parser_under_test parsers_under_test[PARSERS_UNDER_TEST] = {
	{"names", feed_names,
	 EXAMPLES("entry@big", "+12", "0x1f@a-b", "feed_*@hostile.c", "main@0x1000", "@sample.c",
		  "a%20b", "_ZN2ns4Type6methodEi.isra.0", "_RNvCs1234_7mycrate3foo",
		  "sdt:shop:sale", "_ZTcv0_n24_h8_N1aD1Ev")},
	{"args", feed_args,
	 EXAMPLES("site t=sample->text:string", "$params $vars arg2:s32",
		  "+8(+0(%si)):u16[4] @parts", "source->layout->sites[1].record.address.size",
		  "journal->views[1].formatter.opening")},
	{"operands", feed_operands,
	 EXAMPLES("-4@%edi 8@-8(%rbp) 1@$5 8@table+4(%rip) 4@(%rax,%rbx,4)", "-4@x1 8@[sp, 16]",
		  "8@3 4@-16(31) 4@9,10 8f@%xmm0", "4@[x0, w1, sxtw 2] 4@table@GOTOFF(%ebx,%eax)")},
	{"filter", feed_filter,
	 EXAMPLES("n > -4 && (comm == \"a\\x41\" || !(text ~ '*x'))", "time >= 1.5ms\nu & 0x10",
		  "colour != BLUE or m < n", "comm, text stack")},
	{"scope", feed_scope, EXAMPLES("pid 1", " PID\t2147483647\r", "cgroup /sys/fs/cgroup")},
	{"index", feed_index, EXAMPLES("", "abcdef", "a")},
	{"flame", feed_flame,
	 EXAMPLES("a;b<c> 30000\na;\"]]> &\" 2\n# lost 1 events\n",
		  "a -5\n\xef\xbf\xbd;日本 1\nb 0",
		  "a;b 170141183460469231731687303715884105727\na 1\n")},
	{"span", feed_span,
	 EXAMPLES("site, TID = start.arg2\ncomm", "+8(%si):u16=sample->n $pid",
		  ";n=start.site;n > 1 || start.uid == $gid;start.stack pid;start.time")},
	{"unwind", feed_unwind,
	 EXAMPLES("0\x14~~~~~~~\x01zR~\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01~~"
		  "\x24~~~\x1c~~~\xe0\xff\xff\xff\x20~~~~"
		  "\x0e\x10\x46\x0a\x86\x02\x4a\x0f\x0b\x77\x08"
		  "\x80~\x3f\x1a\x3b\x2a\x33\x24\x22\x41\x0b",
		  "0~~~~\xc3\x55\x48\x89\xe5\x53\x74\x02\xff\xe0\xe8\x02~~~\xc9\xc3\xb8\x0f~~~"
		  "\x0f\x05",
		  "1~~~~\xc3\x55\x89\xe5\x83\xec\x10\xe8~~~~\x5b\xc9\xc3\x58\xb8\x77~~~\xcd\x80",
		  "2~~~~\xfd\x7b\xbf\xa9\xfd\x03~\x91\x02~~\x94\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6",
		  "3~~~~\xa6\x02\x08\x7c\x10~\x01\xf8\xe1\xff\x21\xf8\x05~~\x48\x20~\x80\x4e")},
	{"path", feed_path,
	 EXAMPLES("own/sample_add/entry@a/", "./links//1/line/../offset/16",
		  "own/../own/sample_add/line/+2")},
};
