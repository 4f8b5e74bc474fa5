/* Unwind tables agree with libdw on real libraries, and know the code that has no CFI. */
#include "arch/common/code.h"
#include "resolver/resolver.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/go/table.h"
#include "resolver/symbol/program.h"
#include "resolver/unwind/rule_map.h"
#include "tests/unit/suite.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>

#define LOST 0

static struct progress progress;
static const struct resolver_options options = {.progress = &progress};

struct subject {
	struct resolver *resolver;
	struct target *target;
	struct image *image;
	Elf *elf;
	int file;
};

static struct subject *subject_open(const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/unwind/%s", getenv("FIXTURES"), name);
	struct subject *subject = g_new(struct subject, 1);

	subject->resolver = resolver_new(&options);
	subject->file = open(path, O_RDONLY);
	ck_assert_msg(subject->file >= 0, "%s is missing", path);
	subject->target = resolver_program(subject->resolver, subject->file, path, NULL, NULL);
	subject->elf = elf_begin(subject->file, ELF_C_READ, NULL);
	subject->image = program_read(&options, subject->file, path, NULL, NULL);
	return subject;
}

static void subject_free(struct subject *subject)
{
	image_unref(subject->image);
	elf_end(subject->elf);
	target_unref(subject->target);
	resolver_free(subject->resolver);
	close(subject->file);
	g_free(subject);
}
DEFINE_OWNED(subject, subject_free)

static const struct unwind_rule *rule_at(const struct subject *subject, uint64_t address)
{
	uint64_t offset = UINT64_MAX;

	program_file_offset(image_program(subject->image), address, PF_X, &offset);
	return target_unwind_rule(subject->target, offset);
}

/* Both sides are worked out on a machine whose registers and words all differ. */
static uint64_t register_value(uint64_t number)
{
	return (number + 1) << 32;
}

static uint64_t word_at(uint64_t address)
{
	return address * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t cfa_by(const struct unwind_rule *rule)
{
	uint64_t cfa = register_value(rule->cfa_base) + rule->cfa_offset;

	return rule->cfa_is_indirect ? word_at(cfa) + rule->cfa_addend : cfa;
}

static uint64_t saved_by(const struct unwind_rule *rule, enum unwound which)
{
	struct saved_register saved = rule->saved[which];

	if (saved.kind == SAVED_IN_REGISTER)
		return register_value(saved.base);
	if (saved.kind == SAVED_AT_REGISTER)
		return word_at(register_value(saved.base) + saved.offset);
	return saved.kind == SAVED_AT_CFA ? word_at(cfa_by(rule) + saved.offset) : LOST;
}

struct reference {
	const struct arch *arch;
	Dwarf_Frame *frame;
	uint64_t address, cfa;
};

static uint64_t combine(uint8_t atom, uint64_t left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_and:
		return left & right;
	case DW_OP_ge:
		return left >= right;
	case DW_OP_shl:
		return left << right;
	default:
		return LOST;
	}
}

static uint64_t base_value(const struct reference *reference, uint64_t number)
{
	const char *name = arch_register_name(reference->arch, number);

	return g_strcmp0(name, reference->arch->program_counter) ? register_value(number)
								 : reference->address;
}

/* `is_address` becomes false if the result is the value itself. */
static uint64_t evaluate(const struct reference *reference, const Dwarf_Op *ops, size_t count,
			 bool *is_address)
{
	uint64_t stack[32] = {0};
	uint64_t *top = stack + 8;

	for (const Dwarf_Op *op = ops; op < ops + MIN(count, 16); op++) {
		if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			*++top = op->atom - DW_OP_lit0;
		else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
			*++top = op->number;
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			*++top = base_value(reference, op->atom - DW_OP_breg0) + op->number;
		else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
			*++top = register_value(op->number) + op->number2;
		else if (op->atom == DW_OP_call_frame_cfa)
			*++top = reference->cfa;
		else if (op->atom == DW_OP_plus_uconst)
			*top += op->number;
		else if (op->atom == DW_OP_deref)
			*top = word_at(*top);
		else if (op->atom != DW_OP_stack_value && top-- && op->atom != DW_OP_drop)
			*top = combine(op->atom, top[0], top[1]);
		*is_address = op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
	}
	return *top;
}

/* libdw says "undefined" of some registers that the CFI does not mention, so both mean `own`. */
static uint64_t saved_by_libdw(const struct reference *reference, int column, int own)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	bool is_address = false;

	if (dwarf_frame_register(reference->frame, column, room, &ops, &count) != 0)
		return LOST;

	uint64_t value = evaluate(reference, ops, count, &is_address);
	return !count ? register_value(own) : is_address ? word_at(value) : value;
}

static bool agrees(struct reference *reference, const struct unwind_rule *rule)
{
	const struct arch *arch = reference->arch;
	bool is_signal;
	int column = dwarf_frame_info(reference->frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(reference->frame, &ops, &count) != 0)
		return true; /* it takes no new register after an expression */
	reference->cfa = evaluate(reference, ops, count, &(bool){false});
	for (unsigned i = 0; i < G_N_ELEMENTS(arch->cfa_bases); i++) {
		uint64_t saved = saved_by(rule, UNWOUND_FRAME_POINTER + i);

		if (saved != LOST &&
		    saved != saved_by_libdw(reference, arch->cfa_bases[i], arch->cfa_bases[i]))
			return false;
	}
	return reference->cfa == cfa_by(rule) && is_signal == (rule->kind == UNWIND_SIGNAL) &&
	       saved_by(rule, UNWOUND_PC) == saved_by_libdw(reference, column, arch->link_register);
}

/* Compares both ends of each of libdw's rows, and all of a short one. Few may lack a rule. */
static void compare(const struct subject *subject, Dwarf_CFI *cfi, const GElf_Phdr *segment,
		    unsigned *compared, unsigned *lacking)
{
	for (uint64_t address = segment->p_vaddr, next;
	     address < segment->p_vaddr + segment->p_filesz; address = next) {
		struct reference reference = {subject->image->arch, NULL, address, 0};
		const struct unwind_rule *rule = rule_at(subject, address);
		uint64_t end;

		next = address + reference.arch->code->alignment;
		if (dwarf_cfi_addrframe(cfi, address, &reference.frame) != 0)
			continue;
		dwarf_frame_info(reference.frame, NULL, &end, NULL);
		if (address % 64 >= 48 || end - address < 1024)
			next = MAX(next, end - reference.arch->code->alignment);
		if (rule->kind < UNWIND_CALL ||
		    (rule->kind == UNWIND_SIGNAL && image_program(subject->image)->is_go))
			++*lacking;
		else if (!agrees(&reference, rule))
			ck_abort_msg("%s differs at %" PRIx64, subject->image->name, address);
		++*compared;
		free(reference.frame);
	}
}

static void compare_all(const struct subject *subject, Dwarf_CFI *cfi, unsigned least)
{
	struct segments segments = program_segments(image_program(subject->image));
	unsigned compared = 0;
	unsigned lacking = 0;

	for (size_t i = 0; i < segments.count; i++)
		if (segments.headers[i].p_flags & PF_X)
			compare(subject, cfi, &segments.headers[i], &compared, &lacking);
	ck_assert_uint_ge(compared, least);
	ck_assert_uint_le(lacking, compared / 100);
}

static const char *const libraries[] = {"libc-x86-64", "ld-x86-64",    "libcrypto",
					"libc-i386",   "ld-i386",      "libc-arm64",
					"ld-arm64",    "libc-ppc64le", "ld-ppc64le"};

START_TEST(rules_are_those_of_libdw)
{
	owned(subject) subject = subject_open(libraries[_i]);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(subject->elf);

	compare_all(subject, cfi, 1000);
	dwarf_cfi_end(cfi);
}
END_TEST

static uint64_t address_of(const struct subject *subject, const char *name)
{
	const struct symbol *symbol = symbols_named(subject->image->symbols, name);

	ck_assert_msg(symbol, "%s lacks %s", subject->image->name, name);
	return symbol->address;
}

/* Assembly may also have a wrapper, which is listed under the same name. */
static uint64_t go_address_of(const struct subject *subject, const char *name)
{
	const struct go_table *table = program_go_table(subject->image);

	for (size_t i = 0; i < table->functions->len; i++) {
		const struct go_function *function = go_table_function(table, i);

		if (g_str_equal(function->name, name) && function->is_assembly)
			return function->address;
	}
	ck_abort_msg("%s lacks %s", subject->image->name, name);
	return 0;
}

static void assert_kind(const struct subject *subject, uint64_t address, enum unwind_kind kind)
{
	ck_assert_msg(rule_at(subject, address)->kind == kind, "%s has kind %d at %" PRIx64,
		      subject->image->name, rule_at(subject, address)->kind, address);
}

static void assert_same_rules(const struct subject *subject, const struct subject *other)
{
	const struct program *program = image_program(subject->image);

	ck_assert_uint_gt(program->text_size, 0);
	for (uint64_t i = 0; i < program->text_size; i++) {
		const struct unwind_rule *rule = rule_at(subject, program->text_start + i);

		if (rule->kind >= UNWIND_CALL &&
		    !rules_are_equal(rule, rule_at(other, program->text_start + i)))
			ck_abort_msg("%s differs at %" PRIx64, other->image->name,
				     program->text_start + i);
	}
}

START_TEST(eh_frame_is_found_without_sections)
{
	owned(subject) whole = subject_open("ld-x86-64");
	owned(subject) sectionless = subject_open("sectionless");

	assert_same_rules(whole, sectionless);
}
END_TEST

START_TEST(debug_frame_counts_here_and_in_a_debug_file)
{
	owned(subject) whole = subject_open("debug-frame");
	owned(subject) stripped = subject_open("debug-frame-linked");
	Dwarf *dwarf = dwarf_begin(whole->file, DWARF_C_READ);

	compare_all(whole, dwarf_getcfi(dwarf), 20);
	compare_all(stripped, dwarf_getcfi(dwarf), 20);
	dwarf_end(dwarf);
}
END_TEST

static const char *const go_programs[] = {"go-amd64", "go-arm64"};

START_TEST(go_agrees_with_its_debug_frame_and_stops_at_other_stacks)
{
	owned(subject) subject = subject_open(go_programs[_i]);
	Dwarf *dwarf = dwarf_begin(subject->file, DWARF_C_READ);

	compare_all(subject, dwarf_getcfi(dwarf), 5000);
	dwarf_end(dwarf);
	assert_kind(subject, go_address_of(subject, "runtime.goexit"), UNWIND_OUTERMOST);
	assert_kind(subject, go_address_of(subject, "runtime.mstart"), UNWIND_OUTERMOST);
	assert_kind(subject, go_address_of(subject, "runtime.mcall") + 16, UNWIND_OUTERMOST);
	assert_kind(subject, address_of(subject, "runtime.sigpanic"), UNWIND_SIGNAL);
	assert_kind(subject, go_address_of(subject, "runtime.systemstack") + 16, UNWIND_UNKNOWN);
	assert_kind(subject, go_address_of(subject, "runtime.asmcgocall") + 16, UNWIND_UNKNOWN);
	assert_kind(subject, go_address_of(subject, "runtime.asyncPreempt") + 16, UNWIND_SIGNAL);
}
END_TEST

START_TEST(stripped_go_has_the_same_rules)
{
	owned(subject) whole = subject_open("go-amd64");
	owned(subject) stripped = subject_open("go-stripped");

	assert_same_rules(whole, stripped);
	assert_kind(stripped, go_address_of(whole, "runtime.sigreturn") - 1, UNWIND_SIGNAL);
}
END_TEST

/* Either may count from the frame pointer, and may have a register that is also saved. */
static bool contradicts(const struct unwind_rule *rule, const struct unwind_rule *other)
{
	for (unsigned i = 0; i < UNWOUND_LINK; i++)
		if (rule->saved[i].kind == SAVED_AT_CFA && other->saved[i].kind == SAVED_AT_CFA &&
		    rule->saved[i].offset != other->saved[i].offset)
			return true;
	return other->kind != UNWIND_CALL ||
	       (rule->cfa_base == other->cfa_base && rule->cfa_offset != other->cfa_offset);
}

/* Returns how many of its calls a stack can be followed through. */
static unsigned compare_function(const struct subject *whole, const struct subject *bare,
				 const char *name)
{
	const struct symbol *symbol = symbols_named(whole->image->symbols, name);
	g_autofree uint8_t *bytes = g_malloc(symbol->size);
	struct instruction instruction;
	unsigned calls = 0;

	ck_assert(whole->image->ops->read_code(whole->image, symbol->address, symbol->size, bytes));
	assert_kind(bare, symbol->address, UNWIND_CALL);
	for (struct machine_code code = {bytes, symbol->size, symbol->address};
	     whole->image->arch->code->decode(code, &instruction);
	     code = code_after(code, instruction.size)) {
		const struct unwind_rule *wanted = rule_at(whole, code.address);
		const struct unwind_rule *rule = rule_at(bare, code.address);
		bool is_call = instruction.transfer == TRANSFER_CALL;

		if (wanted->kind == UNWIND_CALL && (is_call || rule->kind != UNWIND_UNKNOWN))
			ck_assert_msg(!contradicts(wanted, rule), "%s differs at %" PRIx64,
				      bare->image->name, code.address);
		calls += is_call && rule->saved[UNWOUND_PC].kind == SAVED_AT_CFA;
	}
	return calls;
}

static const char *const machines[] = {"x86-64", "i386", "arm64", "ppc64le"};

static struct subject *subject_for(const char *kind, int machine)
{
	g_autofree char *name = g_strdup_printf("%s-%s", kind, machines[machine]);

	return subject_open(name);
}

START_TEST(stripped_code_without_cfi_gets_rules_from_its_frames)
{
	owned(subject) whole = subject_for("frames", _i);
	owned(subject) bare = subject_for("bare", _i);

	ck_assert_uint_eq(compare_function(whole, bare, "leaf"), 0);
	ck_assert_uint_eq(compare_function(whole, bare, "only_pointed_at"), 0);
	ck_assert_uint_eq(compare_function(whole, bare, "large"), 1);
	ck_assert_uint_eq(compare_function(whole, bare, "growing"), 2);
	ck_assert_uint_eq(compare_function(whole, bare, "may_not_return"), 2);
	ck_assert_uint_eq(compare_function(whole, bare, "early"), 2);
	ck_assert_uint_eq(compare_function(whole, bare, "choice"), 8);
}
END_TEST

/* How many stretches of the code have that kind. */
static unsigned count_kind(const struct subject *subject, enum unwind_kind kind)
{
	const struct program *program = image_program(subject->image);
	unsigned count = 0;

	for (uint64_t address = program->text_start;
	     address < program->text_start + program->text_size; address++)
		count += rule_at(subject, address)->kind == kind &&
			 rule_at(subject, address - 1)->kind != kind;
	return count;
}

START_TEST(threads_begin_at_entry_points_and_in_clone_and_contexts)
{
	owned(subject) program = subject_for("bare", _i);
	owned(subject) loader = subject_for("ld", _i);
	owned(subject) library = subject_for("libc", _i);
	bool has_clone3 = library->image->arch->link_register == NO_REGISTER;

	assert_kind(program, image_program(program->image)->start, UNWIND_OUTERMOST);
	assert_kind(loader, image_program(loader->image)->start + 8, UNWIND_OUTERMOST);
	ck_assert_uint_ge(count_kind(library, UNWIND_OUTERMOST), 3 + has_clone3);
	ck_assert_uint_le(count_kind(library, UNWIND_OUTERMOST), 5);
}
END_TEST

static const struct unwind_rule *first_signal_rule(const struct subject *subject, uint64_t *address)
{
	const struct program *program = image_program(subject->image);

	for (*address = program->text_start; rule_at(subject, *address)->kind != UNWIND_SIGNAL;)
		if (++*address == program->text_start + program->text_size)
			ck_abort_msg("%s has no trampoline", subject->image->name);
	return rule_at(subject, *address);
}

/* The fixture has each machine's trampoline, and the offsets that its C library's headers give. */
START_TEST(trampolines_are_known_by_their_code)
{
	owned(subject) subject = subject_for("trampoline", _i);
	uint64_t address;
	const struct unwind_rule *rule = first_signal_rule(subject, &address);
	int32_t offsets[1 + UNWOUND_REGISTERS];
	uint64_t place;

	ck_assert(program_file_offset(image_program(subject->image),
				      symbols_variable(subject->image->symbols, "offsets")->address,
				      0, &place));
	ck_assert(pread(subject->file, offsets, sizeof(offsets), (off_t)place) == sizeof(offsets));
	ck_assert_uint_eq(address + 1, address_of(subject, "trampoline"));
	ck_assert(rule->cfa_is_indirect && rule->cfa_base == subject->image->arch->stack_pointer);
	ck_assert_int_eq(rule->cfa_offset, offsets[0]);
	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		ck_assert_int_eq(rule->saved[i].offset, offsets[1 + i]);
}
END_TEST

START_TEST(musl_has_rules_without_any_table)
{
	owned(subject) musl = subject_open("musl");
	uint64_t address;

	ck_assert_int_eq(first_signal_rule(musl, &address)->cfa_offset, 160);
	ck_assert_uint_eq(count_kind(musl, UNWIND_OUTERMOST), 2);
	assert_kind(musl, address_of(musl, "qsort"), UNWIND_CALL);
}
END_TEST

/* arm64's linkers, and lld and mold, describe no PLT. */
START_TEST(stubs_have_no_frame)
{
	owned(subject) subject = subject_open("libc-arm64");
	struct unwind_rule entry = rule_at_entry(subject->image->arch);
	GElf_Shdr stubs;

	ck_assert(gelf_getshdr(elf_section_named(subject->elf, ".plt"), &stubs) &&
		  stubs.sh_size > 32);
	for (uint64_t i = 32; i < stubs.sh_size; i += 4)
		ck_assert(rules_are_equal(rule_at(subject, stubs.sh_addr + i), &entry));
}
END_TEST

static char *frames_at(const struct subject *subject, uint64_t address)
{
	uint64_t offset;
	uint64_t linked;

	ck_assert(program_file_offset(image_program(subject->image), address, PF_X, &offset));
	ck_assert(target_link_address(subject->target, offset, &linked) && linked == address);

	g_autoptr(GPtrArray) names = target_symbolize_frames(subject->target, offset);
	if (!names)
		return g_strdup("");
	g_ptr_array_add(names, NULL);
	return g_strjoinv(" ", (char **)names->pdata);
}

/* Each distinct list of frames in the function. */
static GHashTable *frames_in(const struct subject *subject, const char *function)
{
	uint64_t start = address_of(subject, function);
	GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t i = 0; i < symbols_named(subject->image->symbols, function)->size; i++)
		g_hash_table_add(all, frames_at(subject, start + i));
	return all;
}

static const char *const inliners[] = {"inlined-gcc", "inlined-clang", "inlined-split",
				       "inlined-linked"};

START_TEST(inlined_frames_come_innermost_first)
{
	owned(subject) subject = subject_open(inliners[_i]);
	g_autoptr(GHashTable) all = frames_in(subject, "outer");

	ck_assert_uint_eq(g_hash_table_size(all), 4);
	ck_assert(g_hash_table_contains(all, "outer"));
	ck_assert(g_hash_table_contains(all, "middle outer"));
	ck_assert(g_hash_table_contains(all, "inner middle outer"));
	ck_assert(g_hash_table_contains(all, "inner outer"));
}
END_TEST

START_TEST(stripped_go_has_inlined_frames)
{
	owned(subject) subject = subject_open("go-stripped");
	g_autoptr(GHashTable) all = frames_in(subject, "main.main");

	ck_assert(g_hash_table_contains(all, "main.main"));
	ck_assert(g_hash_table_contains(all, "main.leaf main.main"));
	ck_assert(g_hash_table_contains(all, "main.leaf main.middle main.main"));
	ck_assert(g_hash_table_contains(all, "main.(*counter).add main.main"));
}
END_TEST

static void assert_frames(const struct subject *subject, uint64_t address, const char *expected)
{
	g_autofree char *frames = frames_at(subject, address);

	ck_assert_str_eq(frames, expected);
}

START_TEST(code_without_a_symbol_has_no_name)
{
	owned(subject) whole = subject_open("inlined-gcc");
	owned(subject) stripped = subject_open("inlined-stripped");
	g_autoptr(GHashTable) all = frames_in(stripped, "outer");
	GElf_Shdr stubs;

	ck_assert_uint_eq(g_hash_table_size(all), 1);
	assert_frames(whole, address_of(whole, "unsized") + 1, "unsized");
	assert_frames(whole, address_of(whole, "hidden"), "hidden");
	assert_frames(stripped, address_of(whole, "unsized"), "unsized");
	assert_frames(stripped, address_of(whole, "hidden"), "");
	assert_frames(stripped, address_of(whole, "sized") + 1, "sized");
	ck_assert(gelf_getshdr(elf_section_named(whole->elf, ".plt"), &stubs));
	assert_frames(whole, stubs.sh_addr, "");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("unwind tables");
	TCase *tests = tcase_create("tables");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, rules_are_those_of_libdw, 0, G_N_ELEMENTS(libraries));
	tcase_add_test(tests, eh_frame_is_found_without_sections);
	tcase_add_test(tests, debug_frame_counts_here_and_in_a_debug_file);
	tcase_add_loop_test(tests, go_agrees_with_its_debug_frame_and_stops_at_other_stacks, 0,
			    G_N_ELEMENTS(go_programs));
	tcase_add_test(tests, stripped_go_has_the_same_rules);
	tcase_add_loop_test(tests, stripped_code_without_cfi_gets_rules_from_its_frames, 0,
			    G_N_ELEMENTS(machines));
	tcase_add_loop_test(tests, threads_begin_at_entry_points_and_in_clone_and_contexts, 0,
			    G_N_ELEMENTS(machines));
	tcase_add_loop_test(tests, trampolines_are_known_by_their_code, 0, G_N_ELEMENTS(machines));
	tcase_add_test(tests, musl_has_rules_without_any_table);
	tcase_add_test(tests, stubs_have_no_frame);
	tcase_add_loop_test(tests, inlined_frames_come_innermost_first, 0, G_N_ELEMENTS(inliners));
	tcase_add_test(tests, stripped_go_has_inlined_frames);
	tcase_add_test(tests, code_without_a_symbol_has_no_name);
	suite_add_tcase(suite, tests);
	return suite;
}
