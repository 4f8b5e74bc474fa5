#include "arch/arm64/code.h"
#include "arch/common/code.h"
#include "arch/ppc64le/code.h"
#include "arch/x86/code.h"
#include "tests/unit/suite.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define AT 0x10000

static enum transfer transfer_by_objdump(const char *text)
{
	static const char *const prefixes[] = {"notrack ", "bnd ",   "repz ",
					       "data16 ",  "rex.W ", "addr32 "};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(text, prefixes[i]))
			return transfer_by_objdump(text + strlen(prefixes[i]));
	if (g_str_has_prefix(text, "ret"))
		return TRANSFER_RETURN;
	if (g_str_has_prefix(text, "call"))
		return TRANSFER_CALL;
	if (g_str_has_prefix(text, "jmp"))
		return text[strcspn(text, "*<")] == '*' ? TRANSFER_INDIRECT_JUMP : TRANSFER_JUMP;
	if (*text == 'j' || g_str_has_prefix(text, "loop") || g_str_has_prefix(text, "xbegin"))
		return TRANSFER_BRANCH;
	if (g_str_has_prefix(text, "ud2") || g_str_has_prefix(text, "hlt") ||
	    g_str_has_prefix(text, "int3"))
		return TRANSFER_TRAP;
	return TRANSFER_NONE;
}

static bool agrees(const struct arch_code *arch, char *line)
{
	uint8_t bytes[32] = {0};
	struct instruction found;
	size_t size = 0;
	uint64_t address = strtoull(line, &line, 16);

	for (line++; g_ascii_isxdigit(*line); line++)
		bytes[size++] = strtoul(line, &line, 16);
	line = strchr(line, ';') + 1;
	return arch->decode((struct machine_code){bytes, sizeof(bytes), address}, &found) &&
	       found.size == size && found.transfer == transfer_by_objdump(line) &&
	       (!found.target || found.target == strtoull(strchr(line, ' '), NULL, 16)) &&
	       !arch->decode((struct machine_code){bytes, size - 1, address}, &found);
}

/* The C library has everything from x87 to AVX-512. */
START_TEST(x86_agrees_with_objdump_on_the_c_library)
{
	g_autofree char *path =
		g_strdup_printf("%s/sites/%s.txt", getenv("FIXTURES"), _i ? "i386" : "x86-64");
	g_autofree char *text = NULL;
	size_t count = 0;

	ck_assert(g_file_get_contents(path, &text, NULL, NULL));
	for (char *line = text, *end; (end = memchr(line, '\n', strnlen(line, 512)));
	     line = end + 1, count++) {
		*end = '\0';
		if (!agrees(_i ? &arch_code_i386 : &arch_code_x86_64, line))
			ck_abort_msg("%s", line);
	}
	ck_assert_uint_gt(count, 200000);
}
END_TEST

static const struct sample {
	const struct arch_code *arch;
	uint32_t word;
	enum transfer transfer;
	uint64_t target;
	bool refuses_uprobe;
} samples[] = {
	{&arch_code_x86_64, 0x0007fff0, TRANSFER_NONE, 0, true},	    /* lock incl (%rdi) */
	{&arch_code_x86_64, 0x00e0ff3e, TRANSFER_INDIRECT_JUMP, 0, true},   /* notrack jmp */
	{&arch_code_x86_64, 0xc66ef9c5, TRANSFER_NONE, 0, true},	    /* vmovd */
	{&arch_code_x86_64, 0xfa1e0ff3, TRANSFER_NONE, 0, false},	    /* endbr64 */
	{&arch_code_arm64, 0xd503245f, TRANSFER_NONE, 0, false},	    /* bti c */
	{&arch_code_arm64, 0xd503233f, TRANSFER_NONE, 0, false},	    /* paciasp */
	{&arch_code_arm64, 0xd65f03c0, TRANSFER_RETURN, 0, false},	    /* ret */
	{&arch_code_arm64, 0xd65f0bff, TRANSFER_RETURN, 0, true},	    /* retaa */
	{&arch_code_arm64, 0x17ffffff, TRANSFER_JUMP, AT - 4, false},	    /* b */
	{&arch_code_arm64, 0x94000004, TRANSFER_CALL, AT + 16, false},	    /* bl */
	{&arch_code_arm64, 0x54ffffc1, TRANSFER_BRANCH, AT - 8, false},	    /* b.ne */
	{&arch_code_arm64, 0xb4000060, TRANSFER_BRANCH, AT + 12, false},    /* cbz */
	{&arch_code_arm64, 0x37f80040, TRANSFER_BRANCH, AT + 8, false},	    /* tbnz */
	{&arch_code_arm64, 0xd61f0200, TRANSFER_INDIRECT_JUMP, 0, false},   /* br x16 */
	{&arch_code_arm64, 0x885f7c01, TRANSFER_NONE, 0, true},		    /* ldxr */
	{&arch_code_ppc64le, 0x4e800020, TRANSFER_RETURN, 0, false},	    /* blr */
	{&arch_code_ppc64le, 0x4d820020, TRANSFER_RETURN_IF, 0, false},	    /* beqlr */
	{&arch_code_ppc64le, 0x4bfffffc, TRANSFER_JUMP, AT - 4, false},	    /* b */
	{&arch_code_ppc64le, 0x48000011, TRANSFER_CALL, AT + 16, false},    /* bl */
	{&arch_code_ppc64le, 0x4200fff8, TRANSFER_BRANCH, AT - 8, false},   /* bdnz */
	{&arch_code_ppc64le, 0x4e800420, TRANSFER_INDIRECT_JUMP, 0, false}, /* bctr */
	{&arch_code_ppc64le, 0x4e800421, TRANSFER_CALL, 0, false},	    /* bctrl */
	{&arch_code_ppc64le, 0x7d201828, TRANSFER_NONE, 0, true},	    /* lwarx */
};

static struct instruction decode_word(const struct arch_code *arch, uint32_t word)
{
	struct instruction found;

	word = GUINT32_TO_LE(word);
	ck_assert(arch->decode((struct machine_code){(uint8_t *)&word, sizeof(word), AT}, &found));
	return found;
}

START_TEST(known_instructions)
{
	struct instruction found = decode_word(samples[_i].arch, samples[_i].word);

	ck_assert_int_eq(found.transfer, samples[_i].transfer);
	ck_assert_uint_eq(found.target, samples[_i].target);
	ck_assert_int_eq(found.refuses_uprobe, samples[_i].refuses_uprobe);
}
END_TEST

static const struct encoding {
	const struct arch_code *arch;
	uint8_t bytes[16];
	unsigned size; /* 0 if it is no instruction */
	enum transfer transfer;
	bool refuses_uprobe;
} encodings[] = {
	{&arch_code_x86_64, "\xd5\x40\x89\xc3", 4, TRANSFER_NONE, true}, /* mov %r16d,%ebx */
	{&arch_code_x86_64, "\xd5\x18\xb8", 11, TRANSFER_NONE, true},	 /* movabs $0,%r16 */
	{&arch_code_x86_64, "\xd5\xc0\xaf\xc3", 4, TRANSFER_NONE, true}, /* imul %ebx,%r16d */
	{&arch_code_x86_64, "\xd5\x10\xff\xe0", 4, TRANSFER_INDIRECT_JUMP, true}, /* jmp *%r16 */
	{&arch_code_x86_64, "\xd5\x00\xa1", 11, TRANSFER_INDIRECT_JUMP, true},	  /* jmpabs */
	{&arch_code_x86_64, "\xd5\x00\x74\xc3", 0, TRANSFER_NONE, false}, /* no jump takes it */
	{&arch_code_x86_64, "\xd4\x0a", 0, TRANSFER_NONE, false},	  /* aam */
	{&arch_code_i386, "\xd5\x0a", 2, TRANSFER_NONE, false},		  /* aad */
	{&arch_code_x86_64, "\x0f\x1f\x44\0\0", 5, TRANSFER_NONE, true},  /* nops */
	{&arch_code_x86_64, "\x66\x66\x66\x66\x90", 5, TRANSFER_NONE, true},
	{&arch_code_x86_64, "\x66\x0f\x1f\x44\0\0", 6, TRANSFER_NONE, false},
	{&arch_code_i386, "\x0f\x1f\x44\0\0", 5, TRANSFER_NONE, false},
};

START_TEST(x86_encodings_that_differ_in_64_bit_code)
{
	const struct encoding *one = &encodings[_i];
	struct instruction found = {0};

	ck_assert_int_eq(one->arch->decode(
				 (struct machine_code){one->bytes, sizeof(one->bytes), AT}, &found),
			 one->size != 0);
	ck_assert_uint_eq(found.size, one->size);
	ck_assert_int_eq(found.transfer, one->transfer);
	ck_assert_int_eq(found.refuses_uprobe, one->refuses_uprobe);
}
END_TEST

#define UPDATES (USAGE_READS | USAGE_WRITES)

static const struct use {
	const struct arch_code *arch;
	uint32_t word;
	unsigned number;
	unsigned usage;
} uses[] = {
	{&arch_code_x86_64, 0xc389, 0, USAGE_READS},  /* mov %eax,%ebx */
	{&arch_code_x86_64, 0xd889, 0, USAGE_WRITES}, /* mov %ebx,%eax */
	{&arch_code_x86_64, 0xc38944, 0, 0},	      /* mov %r8d,%ebx */
	{&arch_code_x86_64, 0xc031, 0, USAGE_WRITES}, /* xor %eax,%eax */
	{&arch_code_x86_64, 0xd001, 0, UPDATES},      /* add %edx,%eax */
	{&arch_code_x86_64, 0xd001, 1, USAGE_READS},
	{&arch_code_i386, 0xd001, 2, USAGE_READS},
	{&arch_code_x86_64, 0x078b, 5, USAGE_READS},	   /* mov (%rdi),%eax */
	{&arch_code_x86_64, 0xc38944, 8, USAGE_READS},	   /* mov %r8d,%ebx */
	{&arch_code_x86_64, 0xf631, 4, USAGE_WRITES},	   /* xor %esi,%esi */
	{&arch_code_x86_64, 0xf3f7, 2, 0},		   /* div %ebx */
	{&arch_code_x86_64, 0x99, 2, 0},		   /* cltd */
	{&arch_code_x86_64, 0x078b, 0, USAGE_SPOILS},	   /* mov (%rdi),%eax */
	{&arch_code_x86_64, 0x030c8d, 0, USAGE_READS},	   /* lea (%rbx,%rax),%ecx */
	{&arch_code_x86_64, 0x58, 0, USAGE_SPOILS},	   /* pop %rax */
	{&arch_code_x86_64, 0xc0570f, 0, USAGE_UNKNOWN},   /* xorps %xmm0,%xmm0 */
	{&arch_code_arm64, 0x2a0003f3, 0, USAGE_READS},	   /* mov w19,w0 */
	{&arch_code_arm64, 0x52800020, 0, USAGE_WRITES},   /* mov w0,#1 */
	{&arch_code_arm64, 0x11000400, 0, UPDATES},	   /* add w0,w0,#1 */
	{&arch_code_arm64, 0xb9400100, 0, USAGE_SPOILS},   /* ldr w0,[x8] */
	{&arch_code_arm64, 0xb9000100, 0, USAGE_READS},	   /* str w0,[x8] */
	{&arch_code_arm64, 0xfd000100, 0, 0},		   /* str d0,[x8] */
	{&arch_code_arm64, 0xa9000500, 1, USAGE_READS},	   /* stp x0,x1,[x8] */
	{&arch_code_arm64, 0xb4000060, 0, USAGE_READS},	   /* cbz x0 */
	{&arch_code_ppc64le, 0x7c7f1b78, 3, USAGE_READS},  /* mr r31,r3 */
	{&arch_code_ppc64le, 0x7fe3fb78, 3, USAGE_WRITES}, /* mr r3,r31 */
	{&arch_code_ppc64le, 0x38600001, 3, USAGE_WRITES}, /* li r3,1 */
	{&arch_code_ppc64le, 0x7c6307b4, 3, UPDATES},	   /* extsw r3,r3 */
	{&arch_code_ppc64le, 0x7ca32214, 4, USAGE_READS},  /* add r5,r3,r4 */
	{&arch_code_ppc64le, 0xe87e0000, 3, USAGE_SPOILS}, /* ld r3,0(r30) */
	{&arch_code_ppc64le, 0x907e0000, 3, USAGE_READS},  /* stw r3,0(r30) */
	{&arch_code_ppc64le, 0x2c030000, 3, USAGE_READS},  /* cmpwi r3,0 */
};

START_TEST(uses_of_a_register)
{
	const struct use *use = &uses[_i];
	uint32_t word = GUINT32_TO_LE(use->word);

	ck_assert_uint_eq(
		use->arch->usage((struct machine_code){(uint8_t *)&word, sizeof(word), AT},
				 use->number),
		use->usage);
}
END_TEST

static const struct move {
	const struct arch_code *arch;
	uint32_t word;
	bool only_moves;
} moves[] = {
	{&arch_code_x86_64, 0xc38948, true},	 /* mov %rax,%rbx */
	{&arch_code_x86_64, 0x24048948, true},	 /* mov %rax,(%rsp) */
	{&arch_code_x86_64, 0x24048949, false},	 /* mov %rax,(%r12) */
	{&arch_code_x86_64, 0xc031, true},	 /* xor %eax,%eax */
	{&arch_code_x86_64, 0xc03144, false},	 /* xor %r8d,%eax */
	{&arch_code_x86_64, 0x030c8d, false},	 /* lea (%rbx,%rax),%ecx */
	{&arch_code_arm64, 0xaa0003e1, true},	 /* mov x1,x0 */
	{&arch_code_arm64, 0xaa000041, false},	 /* orr x1,x2,x0 */
	{&arch_code_arm64, 0xb24003e0, true},	 /* orr x0,xzr,#1 */
	{&arch_code_arm64, 0xf94007e0, true},	 /* ldr x0,[sp,#8] */
	{&arch_code_arm64, 0xb9400100, false},	 /* ldr w0,[x8] */
	{&arch_code_ppc64le, 0x7c7f1b78, true},	 /* mr r31,r3 */
	{&arch_code_ppc64le, 0x38600001, true},	 /* li r3,1 */
	{&arch_code_ppc64le, 0x38630001, false}, /* addi r3,r3,1 */
	{&arch_code_ppc64le, 0xe8610020, true},	 /* ld r3,32(r1) */
	{&arch_code_ppc64le, 0xe87e0000, false}, /* ld r3,0(r30) */
};

START_TEST(arm64_sequences_that_go_restarts)
{
	ck_assert(decode_word(&arch_code_arm64, 0x900005bb).go_restarts);  /* adrp x27 */
	ck_assert(decode_word(&arch_code_arm64, 0x913d837b).go_restarts);  /* add x27,x27,#3936 */
	ck_assert(!decode_word(&arch_code_arm64, 0xf9400364).go_restarts); /* ldr x4,[x27] */
	ck_assert(!decode_word(&arch_code_arm64, 0x900005a0).go_restarts); /* adrp x0 */
}
END_TEST

START_TEST(moves_are_told_from_work)
{
	ck_assert_int_eq(decode_word(moves[_i].arch, moves[_i].word).only_moves,
			 moves[_i].only_moves);
}
END_TEST

static const struct {
	uint32_t word, sets;
} settings[] = {
	{0x7fbeea14, 1U << 29},		  /* add r29,r30,r29 */
	{0x7c7df214, 1U << 3},		  /* add r3,r29,r30 */
	{0x7fe90e74, 1U << 9},		  /* sradi r9,r31,1 */
	{0x7fbc0e74, 1U << 28},		  /* sradi r28,r29,1 */
	{0x7fdf492e, 0},		  /* stwx r30,r31,r9 */
	{0x7fdf496e, 1U << 31},		  /* stwux r30,r31,r9 */
	{0x853f0004, 1U << 9 | 1U << 31}, /* lwzu r9,4(r31) */
	{0xf821ffc1, 1U << 1},		  /* stdu r1,-64(r1) */
	{0x7c1fd800, 0},		  /* cmpw r31,r27 */
};

START_TEST(ppc64le_registers_that_are_set)
{
	struct instruction found = decode_word(&arch_code_ppc64le, settings[_i].word);

	ck_assert_uint_eq(found.may_set, settings[_i].sets);
	ck_assert_int_eq(found.refuses_uprobe, settings[_i].sets >= 1U << 14);
}
END_TEST

START_TEST(ppc64le_increments)
{
	const struct arch_code *arch = &arch_code_ppc64le;

	ck_assert_int_eq(decode_word(arch, 0x3bff0001).increment, 1);	/* addi r31,r31,1 */
	ck_assert_int_eq(decode_word(arch, 0x3863fff4).increment, -12); /* addi r3,r3,-12 */
	ck_assert_int_eq(decode_word(arch, 0x3869fff4).increment, 0);	/* addi r3,r9,-12 */
	ck_assert_int_eq(decode_word(arch, 0x38000005).increment, 0);	/* li r0,5 */
	ck_assert_int_eq(decode_word(arch, 0x3fff0001).increment, 0);	/* addis r31,r31,1 */
}
END_TEST

START_TEST(ppc64le_conditions_and_local_entries)
{
	struct instruction if_equal = decode_word(&arch_code_ppc64le, 0x4d820020);
	struct instruction unless_less_in_cr7 = decode_word(&arch_code_ppc64le, 0x4c9c0020);

	ck_assert(if_equal.condition_bit == 29 && if_equal.condition_value);
	ck_assert(unless_less_in_cr7.condition_bit == 3 && !unless_less_in_cr7.condition_value);
	ck_assert_int_eq(decode_word(&arch_code_ppc64le, 0x4e400020).condition_bit, -1); /* bdzlr */
	ck_assert(decode_word(&arch_code_ppc64le, 0x7fe802a6).refuses_uprobe);	/* mflr r31 */
	ck_assert(!decode_word(&arch_code_ppc64le, 0x7c0802a6).refuses_uprobe); /* mflr r0 */
	ck_assert(decode_word(&arch_code_ppc64le, 0x7c7f1b78).refuses_uprobe);	/* mr r31,r3 */
	ck_assert(!decode_word(&arch_code_ppc64le, 0x7fe3fb78).refuses_uprobe); /* mr r3,r31 */
	ck_assert_uint_eq(arch_code_ppc64le.local_entry(0x00), 0);
	ck_assert_uint_eq(arch_code_ppc64le.local_entry(0x20), 0);
	ck_assert_uint_eq(arch_code_ppc64le.local_entry(0x60), 8);

	const uint8_t words[] = {2, 0, 0x4c, 0x3c, 0, 0x7f, 0x42, 0x38, 0xa6, 2, 8, 0x7c};
	ck_assert_uint_eq(arch_code_ppc64le.local_entry_in((struct machine_code){words, 8, 0}), 8);
	ck_assert_uint_eq(arch_code_ppc64le.local_entry_in((struct machine_code){words + 4, 8, 0}),
			  0);
}
END_TEST

static const struct stub {
	const struct arch_code *arch;
	uint8_t bytes[16];
	uint64_t slot;
} stubs[] = {
	{&arch_code_x86_64, "\xff\x25\x10\0\0\0", AT + 0x16},
	{&arch_code_x86_64, "\xf3\x0f\x1e\xfa\xf2\xff\x25\xf0\xff\xff\xff", AT - 5},
	{&arch_code_x86_64, "\xff\x15\x10\0\0\0", 0}, /* a call */
	{&arch_code_i386, "\xf3\x0f\x1e\xfb\xff\x25\x10\x20\0\0", 0x2010},
	{&arch_code_i386, "\xff\xa3\x10\0\0\0", 0}, /* from %ebx */
	{&arch_code_arm64, "\x10\x01\0\xb0\x11\x26\x41\xf9", AT + 0x21248},
	{&arch_code_arm64, "\x5f\x24\x03\xd5\x10\x01\0\xb0\x11\x26\x41\xf9", AT + 0x21248},
	{&arch_code_arm64, "\x00\x01\0\xb0\x00\x24\x41\xf9", 0}, /* a load into x0 */
};

START_TEST(stubs_name_their_slots)
{
	const struct stub *stub = &stubs[_i];

	ck_assert_uint_eq(
		stub->arch->stub_slot((struct machine_code){stub->bytes, sizeof(stub->bytes), AT}),
		stub->slot);
}
END_TEST

START_TEST(random_bytes_stay_in_bounds)
{
	const struct arch_code *all[] = {&arch_code_x86_64, &arch_code_i386, &arch_code_arm64,
					 &arch_code_ppc64le};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 100000; round++) {
		size_t size = g_rand_int_range(random, 1, 20);
		g_autofree uint8_t *bytes = g_malloc(size);
		struct machine_code code = {bytes, size, AT};
		struct instruction found;
		uint64_t addresses[2];

		for (size_t i = 0; i < size; i++)
			bytes[i] = g_rand_int(random);
		if (all[round % 4]->decode(code, &found) && (!found.size || found.size > size))
			ck_abort_msg("round %d", round);
		all[round % 4]->references(code, addresses, G_N_ELEMENTS(addresses));
		if (all[round % 4]->stub_slot)
			all[round % 4]->stub_slot(code);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("code");
	TCase *tests = tcase_create("code");

	tcase_add_loop_test(tests, x86_agrees_with_objdump_on_the_c_library, 0, 2);
	tcase_add_loop_test(tests, known_instructions, 0, G_N_ELEMENTS(samples));
	tcase_add_loop_test(tests, x86_encodings_that_differ_in_64_bit_code, 0,
			    G_N_ELEMENTS(encodings));
	tcase_add_loop_test(tests, uses_of_a_register, 0, G_N_ELEMENTS(uses));
	tcase_add_loop_test(tests, moves_are_told_from_work, 0, G_N_ELEMENTS(moves));
	tcase_add_loop_test(tests, ppc64le_registers_that_are_set, 0, G_N_ELEMENTS(settings));
	tcase_add_test(tests, arm64_sequences_that_go_restarts);
	tcase_add_test(tests, ppc64le_increments);
	tcase_add_test(tests, ppc64le_conditions_and_local_entries);
	tcase_add_loop_test(tests, stubs_name_their_slots, 0, G_N_ELEMENTS(stubs));
	tcase_add_test(tests, random_bytes_stay_in_bounds);
	suite_add_tcase(suite, tests);
	return suite;
}
