/*
 * Reads the kernel's memory, with a program that is attached nowhere. Trials use it to find the
 * members of the kernel's structures by their values, so that no BTF is needed.
 */
#pragma once

#include "fs/engine/bpf/code.h"

#define KERNEL_WORD ((int)sizeof(uint64_t))
#define LARGEST_TASK 32768 /* struct task_struct */
#define MOST_WORDS_READ 64

struct kernel_reader {
	/* Of the thread that made it. */
	uint64_t task;
	uint32_t host_id;

	struct map *shared;
	int program;
	int failure; /* the errno of the first run that failed, or 0 */
};

struct kernel_reader *kernel_reader_new(GError **error);
void kernel_reader_free(struct kernel_reader *reader);
DEFINE_OWNED(kernel_reader, kernel_reader_free)

/* Refuses if a run has failed. */
bool kernel_reader_check(const struct kernel_reader *reader, GError **error);

/* These give zeros where there is nothing to read. */
void kernel_read_words(struct kernel_reader *reader, uint64_t address, uint64_t *words,
		       unsigned count);
uint64_t kernel_read_word(struct kernel_reader *reader, uint64_t address);
uint32_t kernel_read_int(struct kernel_reader *reader, uint64_t address);

/* The offset of the first such word among so many bytes, or -1. */
int kernel_find_word(struct kernel_reader *reader, uint64_t start, int size, uint64_t wanted);

/* Whether a word could point to one of the kernel's structures. */
bool kernel_is_pointer(const struct kernel_reader *reader, uint64_t word);

/* Whether it could be the stack pointer of a caller or a callee of the function that asks. */
bool is_on_own_stack(uint64_t word);

/* The member of the thread's task at this offset if it could; else 0. */
uint64_t kernel_read_task_pointer(struct kernel_reader *reader, int offset);

/* For the programs that use what was found. `to` is on the stack; a failure leaves zeros there. */
void emit_kernel_copy(struct code *code, int to, enum bpf_register base, int offset, unsigned size);
