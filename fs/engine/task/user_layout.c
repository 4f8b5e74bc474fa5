#include "fs/engine/task/user_layout.h"

#include "arch/machines.h"
#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/task/thread_pointer.h"
#include "fs/system/process.h"

#define LARGEST_MM 2048		    /* struct mm_struct, up to `start_stack` */
#define LARGEST_KERNEL_STACK 131072 /* with KASAN */
#define SMALLEST_KERNEL_STACK 8192
#define STACK_ALIGNMENT 4096 /* a page can be larger than a stack */

/* `active_mm` follows it, and is the same in a thread that has a program. */
static bool find_mm(struct kernel_reader *reader, struct user_layout *layout)
{
	uint64_t start_stack = process_start_stack(getpid());

	for (layout->mm = 0; start_stack && layout->mm < LARGEST_TASK; layout->mm += KERNEL_WORD) {
		uint64_t pair[2];

		kernel_read_words(reader, reader->task + layout->mm, pair, G_N_ELEMENTS(pair));
		if (pair[0] == pair[1] && kernel_is_pointer(reader, pair[0]) &&
		    (layout->start_stack =
			     kernel_find_word(reader, pair[0], LARGEST_MM, start_stack)) >= 0)
			return true;
	}
	return false;
}

static uint64_t register_at(const uint64_t *words, int number)
{
	return words[arch_register_offset(arch_running(), number) / KERNEL_WORD];
}

/* A read is a call of bpf(BPF_PROG_TEST_RUN, ATTRIBUTES), and those lie on this thread's stack. */
static bool are_own_registers(const uint64_t *words)
{
	const struct arch *arch = arch_running();

	return register_at(words, arch->c.arguments.numbers[0]) == BPF_PROG_TEST_RUN &&
	       is_on_own_stack(register_at(words, arch->c.arguments.numbers[1])) &&
	       is_on_own_stack(register_at(words, arch->stack_pointer));
}

/* They are in the last kilobyte of a stack of that size. Returns their offset, or 0. */
static int find_at_top(struct kernel_reader *reader, uint64_t stack, int size)
{
	uint64_t words[2 * MOST_WORDS_READ];
	const int start = size - (int)sizeof(words);
	const unsigned count = g_strv_length((char **)arch_running()->pt_regs);

	kernel_read_words(reader, stack + start, words, MOST_WORDS_READ);
	kernel_read_words(reader, stack + start + sizeof(words) / 2, words + MOST_WORDS_READ,
			  MOST_WORDS_READ);
	for (unsigned i = 0; i + count <= G_N_ELEMENTS(words); i++)
		if (are_own_registers(words + i))
			return start + (int)i * KERNEL_WORD;
	return 0;
}

/* Small sizes come first, since another pointer may lead to something that lies before the stack.
 */
static bool find_registers(struct kernel_reader *reader, struct user_layout *layout)
{
	uint64_t members[MOST_WORDS_READ];

	kernel_read_words(reader, reader->task, members, MOST_WORDS_READ);
	for (int size = SMALLEST_KERNEL_STACK; size <= LARGEST_KERNEL_STACK; size *= 2) {
		for (int i = 0; i < MOST_WORDS_READ; i++) {
			layout->kernel_stack = i * KERNEL_WORD;
			if (kernel_is_pointer(reader, members[i]) &&
			    !(members[i] % STACK_ALIGNMENT) &&
			    (layout->registers = find_at_top(reader, members[i], size)))
				return true;
		}
	}
	return false;
}

struct user_layout *user_layout_find(struct engine *engine, GError **error)
{
	g_autofree struct user_layout *layout = g_new0(struct user_layout, 1);
	owned(kernel_reader) reader = kernel_reader_new(error);

	if (!reader)
		return NULL;
	if (!find_mm(reader, layout) || !find_registers(reader, layout)) {
		if (kernel_reader_check(reader, error))
			refuse(error, EOPNOTSUPP,
			       "cannot find where this kernel keeps a program's registers and "
			       "stack; please report its version, and meanwhile take kernel "
			       "stacks");
		return NULL;
	}
	if (arch_running()->tls->pointer_register == NO_REGISTER &&
	    !thread_pointer_offset_get(engine, &layout->thread_pointer, error))
		return NULL;
	return return_layout_find(engine, reader, &layout->returns, error)
		       ? g_steal_pointer(&layout)
		       : NULL;
}
