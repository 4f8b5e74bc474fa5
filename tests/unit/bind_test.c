/* Binding for every architecture, against a small kernel that exists only as BTF. */
#include "arch/machines.h"
#include "fs/engine/compile/value/values_code.h"
#include "resolver/value/bind/bind_site.h"
#include "resolver/value/bind/prototype.h"
#include "tests/unit/bound.h"
#include "tests/unit/suite.h"

#include <bpf/btf.h>
#include <string.h>

#define JIFFIES UINT64_C(0xffffffff82000000)

static struct btf *btf;

static void add_function(const char *name, int result, const char *const *names, const int *types)
{
	int prototype = btf__add_func_proto(btf, result);

	for (; *names; names++)
		btf__add_func_param(btf, *names, *types++);
	btf__add_func(btf, name, BTF_FUNC_GLOBAL, prototype);
}

static void build_btf(void)
{
	btf = btf__new_empty();

	int integer = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	int word = btf__add_int(btf, "unsigned long", 8, 0);
	int size = btf__add_typedef(btf, "size_t", word);
	int character = btf__add_int(btf, "char", 1, BTF_INT_SIGNED);
	int text = btf__add_ptr(btf, btf__add_const(btf, character));
	int name = btf__add_array(btf, integer, character, 16);
	int state = btf__add_enum(btf, "state", 4);
	btf__add_enum_value(btf, "FAILED", -1);
	int either = btf__add_union(btf, NULL, 8);
	btf__add_field(btf, "inner", integer, 0, 0);
	int pointer = btf__add_ptr(btf, either + 2);
	btf__add_struct(btf, "file", 48);
	btf__add_field(btf, "next", pointer, 0, 0);
	btf__add_field(btf, NULL, either, 64, 0);
	btf__add_field(btf, "name", name, 128, 0);
	btf__add_field(btf, "state", state, 256, 0);
	btf__add_field(btf, "bits", integer, 291, 5);
	int registers = btf__add_ptr(btf, btf__add_struct(btf, "pt_regs", 0));

	int loop = btf__add_typedef(btf, "loop", (int)btf__type_cnt(btf));
	int nest = btf__add_struct(btf, "nest", 8);
	btf__add_field(btf, NULL, nest, 0, 0);
	btf__add_field(btf, NULL, nest, 0, 0);
	int huge = btf__add_array(btf, integer, (int)btf__type_cnt(btf), UINT32_MAX);

	add_function("vfs_write", word,
		     (const char *[]){"file", "buf", "count", "path", "cpu", NULL},
		     (int[]){pointer, text, size, text, integer});
	add_function("open", pointer, (const char *[]){NULL}, NULL);
	add_function("sys_write", word, (const char *[]){"regs", NULL}, (int[]){registers});
	add_function("sys_read", word, (const char *[]){"fd", NULL}, (int[]){integer});
	add_function("corrupt", loop, (const char *[]){"a", "b", "c", NULL},
		     (int[]){nest, loop, huge});
}

static void free_btf(void)
{
	btf__free(btf);
}

static bool find_symbol(const struct pc_context *context G_GNUC_UNUSED, const char *name,
			uint64_t *address, enum storage *storage)
{
	*storage = STORAGE_STATIC;
	*address = JIFFIES;
	return strcmp(name, "jiffies") == 0;
}

static struct pc_context kernel_context(const struct arch *arch, const char *symbol,
					enum pc_kind pc_kind)
{
	static const struct pc_lookups lookups = {.symbol = find_symbol};

	return (struct pc_context){.arch = arch,
				   .lookups = &lookups,
				   .pc_kind = pc_kind,
				   .in_kernel = true,
				   .signature_changed = strchr(symbol, '.'),
				   .symbol = symbol,
				   .address = 0xffffffff81000000,
				   .btf = btf};
}

static const struct {
	const struct arch *arch;
	const char *symbol, *args, *expected;
} entries[] = {
	{&arch_x86_64, "vfs_write", "",
	 "file=%di:u64 buf=%si:u64 count=%dx:u64 path=+0(%cx):string cpu_=%r8:s32"},
	{&arch_arm64, "vfs_write", "$PARAMS",
	 "file=%x0:u64 buf=%x1:u64 count=%x2:u64 path=+0(%x3):string cpu_=%x4:s32"},
	{&arch_ppc64le, "vfs_write", "cpu $arg2 arg9",
	 "cpu_=%gpr7:s32 arg2=%gpr4:u64 arg9=+96(%gpr1):u64"},
	{&arch_x86_64, "vfs_write", "file->next->inner", "inner=+8(+0(%di)):s32 if +0(%di) if %di"},
	{&arch_x86_64, "vfs_write", "file->name buf:ustring",
	 "name=+16(%di):string if %di buf=+0(%si):ustring"},
	{&arch_x86_64, "vfs_write", "file->inner file->next->inner:x8",
	 "file->inner=+8(%di):s32 if %di file->next->inner=+8(+0(%di)):u8 if +0(%di) if %di"},
	{&arch_x86_64, "vfs_write", "a=-u8(%si):s16 b=+0(%si):u8[4]",
	 "a=-u8(%si):s16 if %si b=+0(%si):u8[4] if %si"},
	{&arch_x86_64, "vfs_write", "jiffies:u32 x=@jiffies+8",
	 "jiffies=@0xffffffff82000000:u32 x=@0xffffffff82000008:u64"},
	{&arch_x86_64, "vfs_write", "x=+4294967296(%di)", "x=+4294967296(%di):u64 if %di"},
	{&arch_x86_64, "vfs_write.isra.0", "",
	 "arg1=%di:u64 arg2=%si:u64 arg3=%dx:u64 arg4=%cx:u64 arg5=%r8:u64 arg6=%r9:u64"},
	{&arch_x86_64, "__x64_sys_write", "arg1 arg4", "arg1=+112(%di):u64 arg4=+56(%di):u64"},
	{&arch_x86_64, "__ia32_sys_write", "arg1:u32", "arg1=+40(%di):u32"},
	{&arch_arm64, "__arm64_sys_write", "arg3", "arg3=+16(%x0):u64"},
	{&arch_ppc64le, "sys_write", "arg1", "arg1=+24(%gpr3):u64"},
	{&arch_ppc64le, "sys_read", "", "fd=%gpr3:s32"},
	{&arch_x86_64, "corrupt", "", "a=? b=? c=?"},
	{&arch_x86_64, "corrupt", "a.x",
	 "22: args: `a.x`: `struct nest` has no member `x`; it has: none"},
	{&arch_x86_64, "vfs_write", "size",
	 "22: args: there is no variable `size` here; there are: file buf count path cpu"},
	{&arch_x86_64, "vfs_write", "file->x",
	 "22: args: `file->x`: `struct file` has no member `x`; it has: next name state bits "
	 "inner"},
};

START_TEST(entries_are_bound)
{
	struct pc_context context = kernel_context(entries[_i].arch, entries[_i].symbol, PC_ENTRY);
	g_autofree char *text = bound_text(&context, NULL, entries[_i].args);

	ck_assert_str_eq(text, entries[_i].expected);
}
END_TEST

START_TEST(a_hidden_address_is_left_to_the_engine)
{
	struct pc_context context = kernel_context(&arch_x86_64, "vfs_write", PC_ENTRY);

	context.address = 0;

	g_autofree char *text = bound_text(&context, NULL, "jiffies:u32 x=@jiffies+8");
	ck_assert_str_eq(text, "jiffies=@jiffies:u32 x=@jiffies+8:u64");
}
END_TEST

/* It stands before the push, when the word below the stack pointer is still stale. */
START_TEST(a_site_at_a_call_does_not_follow_a_stale_return_address)
{
	struct pc_context context = {.arch = &arch_x86_64,
				     .pc_kind = PC_ENTRY,
				     .address = 0x1000,
				     .file_offset = 0x1000,
				     .deltas.return_address = 0x1005};

	context.deltas.added[arch_x86_64.stack_pointer] = 8;

	g_autofree char *text = bound_text(&context, NULL, "code=+2($stack0):u8");
	ck_assert_str_eq(text, "code=@+4103:u8");
}
END_TEST

/* A made-up hit. Register N holds `registers` plus N times `step`, and each load gives `memory`. */
struct machine {
	uint64_t registers, step;
	uint64_t memory;
	uint64_t load_bias;
	uint64_t last_read; /* the address */
};

static bool evaluate(const struct formula *formula, struct machine *machine, int64_t *result)
{
	unsigned count;
	const struct formula_step *step = formula_steps(formula, &count);
	uint64_t stack[FORMULA_MAX_STEPS + 1] = {0};
	uint64_t *top = stack;

	for (; count; count--, step++) {
		if (step->kind == FORMULA_OPERATION) {
			top--;
			if (!operation_apply(step->operand, top[0], top[1], top))
				return false;
		} else if (step->kind == FORMULA_LOAD) {
			machine->last_read = *top;
			*top = machine->memory;
		} else if (step->kind == FORMULA_REGISTER) {
			*++top = machine->registers + step->operand * machine->step;
		} else {
			*++top = step->operand +
				 (step->kind == FORMULA_STATIC ? machine->load_bias : 0);
		}
	}
	*result = (int64_t)*top;
	return true;
}

static const struct site *site_of(const struct plan *plan)
{
	return plan->sites->pdata[0];
}

static const struct field *field_of(const struct plan *plan, unsigned index)
{
	return site_of(plan)->fields->pdata[index];
}

START_TEST(bit_fields_and_enums_keep_their_sign)
{
	struct pc_context context = kernel_context(&arch_x86_64, "vfs_write", PC_ENTRY);
	owned(plan) plan = bound_plan(&context, SITE_HIT, NULL, "file->bits file->state", NULL);
	const struct field *state = field_of(plan, 1);
	struct machine machine = {.registers = 1000, .memory = 0x1d << 3 | 7};
	int64_t value;

	ck_assert(evaluate(field_of(plan, 0)->number, &machine, &value));
	ck_assert_uint_eq(machine.last_read, 1036);
	ck_assert_int_eq(value, -3);
	ck_assert(state->is_signed);
	ck_assert_int_eq(g_array_index(state->enumerators, struct enumerator, 0).value, -1);
}
END_TEST

START_TEST(an_error_number_is_not_followed_as_a_pointer)
{
	struct pc_context context = kernel_context(&arch_x86_64, "open", PC_RETURNED);
	owned(plan) plan = bound_plan(&context, SITE_HIT, NULL, "ret->inner", NULL);
	const struct field *field = field_of(plan, 0);
	int64_t value;

	ck_assert(!evaluate(field->number, &(struct machine){.registers = -ENOENT, .memory = 7},
			    &value));
	ck_assert(evaluate(field->number, &(struct machine){.registers = JIFFIES, .memory = 7},
			   &value));
	ck_assert_int_eq(value, 7);
}
END_TEST

static int64_t frame_of(const struct arch *arch, enum pc_kind pc_kind, uint64_t stack_pointer)
{
	struct pc_context context = kernel_context(arch, "vfs_write", pc_kind);
	owned(plan) plan = bound_plan(
		&context, pc_kind == PC_ENTRY ? SITE_CALL_BEGIN : SITE_CALL_END, NULL, "", NULL);
	int64_t frame;

	ck_assert(evaluate(site_of(plan)->frame, &(struct machine){.registers = stack_pointer},
			   &frame));
	return frame;
}

START_TEST(a_call_has_one_frame_at_both_ends)
{
	const struct arch *arch =
		(const struct arch *[]){&arch_x86_64, &arch_i386, &arch_arm64, &arch_ppc64le}[_i];
	unsigned popped = (unsigned[]){8, 4, 0, 0}[_i];

	ck_assert_int_eq(frame_of(arch, PC_ENTRY, 4096), frame_of(arch, PC_RETURNING, 4096));
	ck_assert_int_eq(frame_of(arch, PC_ENTRY, 4096),
			 frame_of(arch, PC_RETURNED, 4096 + popped));
}
END_TEST

START_TEST(callers_in_any_skipped_range_give_no_event)
{
	struct pc_context context = {.arch = &arch_arm64, .pc_kind = PC_ENTRY, .address = 0x1000};
	const uint64_t loaded = 0x550000;
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	struct site *site = site_new();

	plan->arch = context.arch;
	site->address = context.address;
	g_ptr_array_add(plan->sites, site);
	bind_skip_callers(site, &context, 0x2000, 0x2100);
	bind_skip_callers(site, &context, 0x3000, 0x3100);
	for (uint64_t caller = 0x1f00; caller < 0x3200; caller += 0x80) {
		struct machine machine = {.registers = loaded + caller, .load_bias = loaded};
		int64_t is_event;

		ck_assert(evaluate(site->condition, &machine, &is_event));
		ck_assert_int_eq(is_event, caller >> 8 != 0x20 && caller >> 8 != 0x30);
	}
}
END_TEST

START_TEST(prototypes_read_as_c)
{
	struct pc_context context = kernel_context(&arch_x86_64, "vfs_write", PC_ENTRY);
	g_autofree char *write = prototype_at(&context, "vfs_write");
	g_autofree char *open = prototype_at((context.symbol = "open", &context), "open");

	ck_assert_str_eq(write, "unsigned long vfs_write(struct file *file, const char *buf, "
				"size_t count, const char *path, int cpu)");
	ck_assert_str_eq(open, "struct file *open(void)");
	context.name_is_shared = true;
	ck_assert_ptr_null(prototype_at(&context, "open"));
}
END_TEST

START_TEST(markers_have_typed_arguments)
{
	struct pc_context context = {.arch = &arch_arm64,
				     .pc_kind = PC_ENTRY,
				     .operands = "-4@x1  8@[sp, 16] 2@v0 8f@[x2] x3"};
	g_autofree char *text = bound_text(&context, NULL, "");

	ck_assert_str_eq(text,
			 "arg1=%x1:s32 arg2=+16(%sp):u64 arg3=? arg4=+0(%x2):u64 arg5=%x3:u64");
}
END_TEST

static const struct {
	const struct arch *arch;
	const char *operand;
	uint64_t registers, address;
} indexed[] = {
	{&arch_x86_64, "-4@8(%rax,%rdx,4)", 1000, 8 + 1000 + 4 * 1001},
	{&arch_x86_64, "1@-1(,%rcx,8)", 1000, 8 * 1002 - 1},
	{&arch_i386, "4@(%ebx,%ecx)", 1000, 1003 + 1001},
	{&arch_arm64, "8@[x1, x2, lsl 3]", 1000, 1001 + 8 * 1002},
	{&arch_arm64, "4@[x1, w0, sxtw 2]", 0xfffffffe, 0xffffffff - 8},
	{&arch_arm64, "1@[x1, w2, uxtw]", 0x100000000, 0x100000001 + 2},
	{&arch_ppc64le, "4@9,10", 1000, 1009 + 1010},
	{&arch_ppc64le, "4@0,10", 1000, 1010},
};

START_TEST(an_indexed_operand_is_read_at_its_sum)
{
	struct pc_context context = {
		.arch = indexed[_i].arch, .pc_kind = PC_ENTRY, .operands = indexed[_i].operand};
	owned(plan) plan = bound_plan(&context, SITE_HIT, NULL, "", NULL);
	struct machine machine = {.registers = indexed[_i].registers, .step = 1, .memory = 7};
	int64_t value;

	ck_assert(evaluate(field_of(plan, 0)->number, &machine, &value));
	ck_assert_int_eq(value, 7);
	ck_assert_uint_eq(machine.last_read, indexed[_i].address);
}
END_TEST

static const char format[] =
	"name: sample\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:1;\n"
	"\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"
	"\tfield:__data_loc char[] path;\toffset:28;\tsize:4;\tsigned:1;\n"
	"\tfield:__rel_loc char[] note;\toffset:32;\tsize:4;\tsigned:1;\n"
	"\tfield:__u8 address[4];\toffset:36;\tsize:4;\tsigned:0;\n"
	"\tfield:int dfd;\toffset:40;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc u32[] list;\toffset:48;\tsize:4;\tsigned:0;\n"
	"\tfield:const struct sk_buff * skb;\toffset:56;\tsize:8;\tsigned:0;\n"
	"\tfield:unsigned long args[2];\toffset:64;\tsize:16;\tsigned:0;\n\n"
	"print fmt: \"%s\", beyond(the, library\n";

static const char *const tracepoints[][2] = {
	{"", "comm_=comm:string pid=pid:s32 path=path:string note=note:string "
	     "address=address:u8[4] dfd=dfd:s32 list=? skb=skb:u64 args=args:u64[2]"},
	{"who=comm pid:x", "who=comm:string pid=pid:u32"},
	{"pid $pid $UID cgroup", "pid=pid:s32 $pid=computed uid=computed cgroup=computed"},
	{"$cgroup:u8", "22: args: `$cgroup:u8`: the cgroup is a path, so a string; drop the cast"},
	{"tid", "22: args: there is no variable `tid` here; there are: comm pid path note address "
		"dfd list skb args"},
	{"pid:string", "22: args: `pid:string`: that cast does not fit the type pid_t; drop it, or "
		       "cast a pointer or a member"},
	{"%di",
	 "95: args: `%di`: a tracepoint has no registers; name one of its fields, or probe a "
	 "function"},
	{"skb:string n=+8(skb):u16", "skb=+0(skb):string n=+8(skb):u16 if skb"},
	{"a=args[0]:string b=args:u32", "a=+0(args):string b=args:u32[4]"},
	{"args[2]",
	 "22: args: `args[2]`: `unsigned long[2]` has no element 2; use a smaller index"},
	{"address:u16[3]",
	 "22: args: `address:u16[3]`: that cast does not fit the type __u8[4]; drop it"},
};

START_TEST(tracepoints_offer_their_fields)
{
	g_autofree char *text = bound_text(NULL, format, tracepoints[_i][0]);

	ck_assert_str_eq(text, tracepoints[_i][1]);
}
END_TEST

/* The resolver asks for no room for a tracepoint's own fields. */
START_TEST(a_tracepoints_values_have_to_fit_a_record_too)
{
	g_autofree char *wide = g_strdup_printf(
		"name: wide\nID: 7\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:u8 bytes[%1$d];\toffset:8;\tsize:%1$d;\tsigned:0;\n\nprint fmt: \"\"\n",
		(MOST_VALUE_BYTES - COMM_SIZE) / 2 - 1 + _i);
	owned(plan) plan = bound_plan(NULL, SITE_HIT, wide, "bytes again=bytes", NULL);
	g_autoptr(GError) error = NULL;

	ck_assert_int_eq(values_fit(plan, MOST_VALUE_BYTES, &error) ? 0 : error->code,
			 _i ? E2BIG : 0);
}
END_TEST

static const char *const malformed[] = {
	"count,buf",
	"a = count",
	"=count",
	"a=",
	"1a=count",
	"file->",
	"file[",
	"file[x",
	"count:",
	"count:u7",
	"%",
	"+8(%di",
	"+(%di)",
	"@",
	"$",
	"$arg0",
	"x=$params",
	"$comm:u8",
	"a=buf a=count",
	"buf:u8[0]",
	"buf:u8[65]",
	"count:b9@0/8",
	"count#",
	"\\\"text\"",
	"+0($params)",
	"@99999999999999999999",
};

START_TEST(malformed_args_are_refused)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(args_parse(&(struct wanted_fields){.args = malformed[_i]}, &error));
	ck_assert_int_eq(error->code, EINVAL);
}
END_TEST

#define TEN_DEEP(value) "+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(" value "))))))))))"

/* `word` is repeated, with its number in it, until it is refused. */
static const struct {
	const char *word;
	unsigned least, most; /* of how many are taken */
} crowds[] = {
	{"+%u(%%di) ", 100, 100},
	{"+0(+%u(%%di)) ", 100, 100},
	{"+0(+%u(%%di)):string ", 100, 100},
	{"+%u(%%di):u64[64] ", 6, 6},
	{TEN_DEEP("+%u(%%di)") " ", 75, 99},
	{"%9000u", 0, 0},
};

START_TEST(args_are_taken_up_to_a_limit)
{
	struct pc_context context = {.arch = &arch_x86_64, .pc_kind = PC_ENTRY};
	g_autoptr(GString) args = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	for (unsigned taken = 0; taken <= crowds[_i].most; taken++) {
		g_string_append_printf(args, crowds[_i].word, taken + 1);

		owned(plan) plan = bound_plan(&context, SITE_HIT, NULL, args->str, &error);
		if (!plan) {
			ck_assert_uint_ge(taken, crowds[_i].least);
			break;
		}
		assert_within_limits(plan);
	}
	ck_assert_int_eq(error ? error->code : 0, E2BIG);
}
END_TEST

static const char *pick(GRand *random, const char *const *choices, size_t count)
{
	return choices[g_rand_int_range(random, 0, (int)count)];
}

#define PICK(random, ...)                                                                          \
	pick(random, (const char *[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))

static char *random_item(GRand *random)
{
	GString *item = g_string_new(PICK(random, "file", "file", "file->next", "buf", "count",
					  "arg7", "%si", "+8(%di)", "-u16(+0($stack))", "@jiffies",
					  "$stack3", "\\-1", "$vars"));

	while (g_rand_int_range(random, 0, 3) == 0)
		g_string_append(item, PICK(random, "->next", "->next->next->next->next", ".name",
					   "->bits", "[1]", "[-99999]"));
	g_string_append(item, PICK(random, "", "", "", ":u8", ":s64", ":x", ":string", ":ustring",
				   ":u16[64]", ":b3@5/8", ":symbol"));
	if (g_rand_int_range(random, 0, 4) == 0)
		g_string_prepend(item, PICK(random, "a=", "ret=", "time="));
	if (g_rand_int_range(random, 0, 8) == 0)
		g_string_insert_c(item, g_rand_int_range(random, 0, (int)item->len),
				  (char)g_rand_int_range(random, 33, 256));
	return g_string_free(item, FALSE);
}

/*
 * Spacing never matters, all that is accepted fits a program, and `args` reads back as it means.
 */
START_TEST(random_args_keep_the_promises)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct pc_context context = kernel_context(&arch_x86_64, "vfs_write", PC_ENTRY);
	unsigned accepted = 0;

	for (unsigned round = 0; round < 3000; round++) {
		g_autofree char *first = random_item(random);
		g_autofree char *second = random_item(random);
		g_autofree char *clean = g_strjoin(" ", first, second, NULL);
		g_autofree char *messy = g_strconcat(PICK(random, "", "\n", " \t"), first,
						     PICK(random, "\r\n", "\n\n", "\t "), second,
						     PICK(random, "\r\n", "  \n"), NULL);
		g_autofree char *expected = bound_text(&context, NULL, clean);
		owned(plan) plan = bound_plan(&context, SITE_HIT, NULL, messy, NULL);
		g_autofree char *again = bound_text(&context, NULL, plan ? plan->args : messy);

		ck_assert_str_eq(again, expected);
		if (plan)
			assert_within_limits(plan);
		accepted += plan != NULL;
	}
	ck_assert_uint_gt(accepted, 300);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("bind");
	TCase *tests = tcase_create("bind");

	tcase_set_timeout(tests, 60);
	tcase_add_unchecked_fixture(tests, build_btf, free_btf);
	tcase_add_loop_test(tests, entries_are_bound, 0, G_N_ELEMENTS(entries));
	tcase_add_test(tests, a_hidden_address_is_left_to_the_engine);
	tcase_add_test(tests, a_site_at_a_call_does_not_follow_a_stale_return_address);
	tcase_add_test(tests, bit_fields_and_enums_keep_their_sign);
	tcase_add_test(tests, an_error_number_is_not_followed_as_a_pointer);
	tcase_add_loop_test(tests, a_call_has_one_frame_at_both_ends, 0, 4);
	tcase_add_test(tests, callers_in_any_skipped_range_give_no_event);
	tcase_add_test(tests, prototypes_read_as_c);
	tcase_add_test(tests, markers_have_typed_arguments);
	tcase_add_loop_test(tests, an_indexed_operand_is_read_at_its_sum, 0, G_N_ELEMENTS(indexed));
	tcase_add_loop_test(tests, tracepoints_offer_their_fields, 0, G_N_ELEMENTS(tracepoints));
	tcase_add_loop_test(tests, a_tracepoints_values_have_to_fit_a_record_too, 0, 2);
	tcase_add_loop_test(tests, malformed_args_are_refused, 0, G_N_ELEMENTS(malformed));
	tcase_add_loop_test(tests, args_are_taken_up_to_a_limit, 0, G_N_ELEMENTS(crowds));
	tcase_add_test(tests, random_args_keep_the_promises);
	suite_add_tcase(suite, tests);
	return suite;
}
