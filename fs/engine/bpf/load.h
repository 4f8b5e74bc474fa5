/* Hands code to the kernel's verifier. */
#pragma once

#include "fs/engine/bpf/code.h"

/*
 * Returns the program's descriptor, or -1. `name` says what it is for. If the verifier rejects the
 * code, the refusal has its last words.
 */
int program_load(const struct code *code, const char *name, enum bpf_prog_type type,
		 bool is_sleepable, GError **error);

/* The number by which other tools know a loaded program. */
unsigned program_id(int program);

/*
 * How often the kernel says that it skipped a program, to keep it from running within itself or
 * another. It says nothing of a kprobe's or a tracepoint's before Linux 6.7.
 */
uint64_t program_skips(int program);

/* Whether it would load; if not, sets errno. */
bool program_would_load(const struct code *code, enum bpf_prog_type type, bool is_sleepable);
