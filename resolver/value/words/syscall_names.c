/*
 * The Makefile lists the calls that the headers define.
 *
 * A 32-bit task numbers its calls differently, and the kernel's tracepoints give the number alone.
 * So there a bit is added to it, by the test that the kernel's in_compat_syscall() makes.
 */
#include "resolver/value/words/syscall_names.h"

#include <asm/unistd.h>
#include <elf.h>
#include <sys/utsname.h>

#define COMPAT_BIT 32

/* No 32-bit ABI has got further, but for a few calls that are private to it. */
#define COMPAT_SYSCALLS 512

/* In a struct thread_info, with which a struct task_struct begins. */
#define X86_TS_COMPAT_BIT 1
#define ARM64_TIF_32BIT 22

#define SYSCALL(word, number) {.name = #word, .value = (number)},

static const struct enumerator native[] = {NATIVE_SYSCALLS{0}};
static const struct enumerator of_i386[] = {I386_SYSCALLS{0}}; /* only on x86 */

/* PowerPC gives a call the same number in both of its ABIs. */
static bool has_compat_numbers(const struct arch *arch)
{
	return arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_AARCH64;
}

static int compare_syscalls(const struct enumerator *one, const struct enumerator *other)
{
	return (one->value > other->value) - (one->value < other->value);
}

/* The headers of arm64 do not have those of 32-bit Arm. */
static void add_compat(GArray *names, const struct arch *arch)
{
	const char *known[COMPAT_SYSCALLS] = {0};

	for (const struct enumerator *call = of_i386; call->name; call++)
		if (arch->elf_machine == EM_X86_64 && call->value < COMPAT_SYSCALLS)
			known[call->value] = call->name;
	for (int number = 0; number < COMPAT_SYSCALLS; number++) {
		g_autofree char *unnamed = g_strdup_printf("compat_%d", number);

		enumerators_add(names, known[number] ?: unnamed, INT64_C(1) << COMPAT_BIT | number,
				0);
	}
}

GArray *syscall_names(const struct arch *arch, bool in_kernel)
{
	GArray *names = enumerators_new();

	for (const struct enumerator *call = arch->elf_machine == EM_386 ? of_i386 : native;
	     call->name; call++)
		enumerators_add(names, call->name, call->value, 0);
	g_array_sort(names, (GCompareFunc)compare_syscalls);
	if (in_kernel && has_compat_numbers(arch))
		add_compat(names, arch);
	return names;
}

/* Linux 5.11 put `syscall_work` between `flags` and `status`. */
static unsigned x86_status_offset(void)
{
	struct utsname system;
	bool is_old = uname(&system) == 0 && g_str_has_prefix(system.release, "5.10.");

	return (is_old ? 1 : 2) * sizeof(uint64_t);
}

const struct term *syscall_of_task(const struct arch *arch, const struct term *number)
{
	if (!has_compat_numbers(arch))
		return number;

	bool is_x86 = arch->elf_machine == EM_X86_64;
	const struct term *task = term_hit(number->arena, HIT_FACT_TASK);
	const struct term *word = term_load(term_add(task, is_x86 ? x86_status_offset() : 0),
					    sizeof(uint32_t), false);
	const struct term *is_compat =
		term_operate(OPERATION_AND,
			     term_with(OPERATION_SHIFT_RIGHT, word,
				       is_x86 ? X86_TS_COMPAT_BIT : ARM64_TIF_32BIT),
			     term_with(OPERATION_LESS, number, COMPAT_SYSCALLS));

	return term_operate(OPERATION_OR, number,
			    term_with(OPERATION_SHIFT_LEFT, is_compat, COMPAT_BIT));
}
