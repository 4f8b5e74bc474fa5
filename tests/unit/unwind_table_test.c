/* Unwind tables agree with libdw on real libraries, and know the code that has no CFI. */
#include "arch/common/code.h"
#include "resolver/resolver.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/program.h"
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
		if (rule->kind < UNWIND_CALL)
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
	owned(subject) subject = subject_open("go-amd64");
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
	tcase_add_loop_test(tests, inlined_frames_come_innermost_first, 0, G_N_ELEMENTS(inliners));
	tcase_add_test(tests, stripped_go_has_inlined_frames);
	tcase_add_test(tests, code_without_a_symbol_has_no_name);
	suite_add_tcase(suite, tests);
	return suite;
}
