#include "fs/engine/scope/kernel_reader.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>

#define TRIAL_STACK ((uint64_t)16 << 10) /* more than a trial's frames take */

/* A run's arguments, and what it leaves in shared memory. */
struct kernel_range {
	uint64_t address;
	uint64_t size;
};

struct kernel_excerpt {
	uint64_t task;
	uint64_t pid_tgid;
	uint64_t words[MOST_WORDS_READ];
};

static int load_reader(const struct map *shared, GError **error)
{
	owned(code) code = code_new();
	struct label end = code_label(code);

	emit_load(code, KERNEL_WORD, R3, R1, offsetof(struct kernel_range, address));
	emit_load(code, KERNEL_WORD, R2, R1, offsetof(struct kernel_range, size));
	emit_branch_constant(code, BPF_JGT, R2, MOST_WORDS_READ * KERNEL_WORD, end);
	emit_shared(code, R6, shared, 0);
	emit_address(code, R1, R6, offsetof(struct kernel_excerpt, words));
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_call(code, BPF_FUNC_get_current_task);
	emit_store(code, KERNEL_WORD, R6, offsetof(struct kernel_excerpt, task), R0);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_store(code, KERNEL_WORD, R6, offsetof(struct kernel_excerpt, pid_tgid), R0);
	code_place(code, end);
	emit_return(code, 0);
	return program_load(code, "trial", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
}

static const struct kernel_excerpt *run(struct kernel_reader *reader, struct kernel_range request)
{
	static const struct kernel_excerpt nothing;
	struct bpf_test_run_opts options = {
		.sz = sizeof(options), .ctx_in = &request, .ctx_size_in = sizeof(request)};

	if (!reader->failure && bpf_prog_test_run_opts(reader->program, &options) < 0)
		reader->failure = errno;
	return reader->failure ? &nothing : (const struct kernel_excerpt *)reader->shared->memory;
}

struct kernel_reader *kernel_reader_new(GError **error)
{
	owned(map) shared = map_new_shared("trial", sizeof(struct kernel_excerpt), error);
	int program = shared ? load_reader(shared, error) : -1;

	if (program < 0)
		return NULL;

	struct kernel_reader *reader = g_new(struct kernel_reader, 1);
	*reader = (struct kernel_reader){.shared = g_steal_pointer(&shared), .program = program};

	const struct kernel_excerpt *answer = run(reader, (struct kernel_range){0});
	reader->task = answer->task;
	reader->host_id = (uint32_t)answer->pid_tgid;
	return reader;
}

void kernel_reader_free(struct kernel_reader *reader)
{
	close(reader->program);
	map_free(reader->shared);
	g_free(reader);
}

bool kernel_reader_check(const struct kernel_reader *reader, GError **error)
{
	return !reader->failure || refuse_from_kernel(error, reader->failure, "run a BPF program");
}

void kernel_read_words(struct kernel_reader *reader, uint64_t address, uint64_t *words,
		       unsigned count)
{
	size_t size = count * sizeof(*words);

	memcpy(words, run(reader, (struct kernel_range){address, size})->words, size);
}

uint64_t kernel_read_word(struct kernel_reader *reader, uint64_t address)
{
	return run(reader, (struct kernel_range){address, KERNEL_WORD})->words[0];
}

uint32_t kernel_read_int(struct kernel_reader *reader, uint64_t address)
{
	uint32_t value;

	memcpy(&value, run(reader, (struct kernel_range){address, sizeof(value)})->words,
	       sizeof(value));
	return value;
}

int kernel_find_word(struct kernel_reader *reader, uint64_t start, int size, uint64_t wanted)
{
	uint64_t words[MOST_WORDS_READ];

	for (int offset = 0; offset < size; offset += (int)sizeof(words)) {
		kernel_read_words(reader, start + offset, words, MOST_WORDS_READ);
		for (int i = 0; i < MOST_WORDS_READ; i++)
			if (words[i] == wanted)
				return offset + i * KERNEL_WORD;
	}
	return -1;
}

/* They lie in the same part of the address space as the task. */
bool kernel_is_pointer(const struct kernel_reader *reader, uint64_t word)
{
	return word >> 56 == reader->task >> 56 && word % KERNEL_WORD == 0;
}

bool is_on_own_stack(uint64_t word)
{
	return word - ((uintptr_t)__builtin_frame_address(0) - TRIAL_STACK) < 2 * TRIAL_STACK;
}

uint64_t kernel_read_task_pointer(struct kernel_reader *reader, int offset)
{
	uint64_t word = offset < 0 ? 0 : kernel_read_word(reader, reader->task + offset);

	return kernel_is_pointer(reader, word) ? word : 0;
}

void emit_kernel_copy(struct code *code, int to, enum bpf_register base, int offset, unsigned size)
{
	emit_address(code, R3, base, offset);
	emit_address(code, R1, R10, to);
	emit_constant(code, R2, size);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}
