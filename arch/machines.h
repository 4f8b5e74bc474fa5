/* The machines that have a table. This is the one place that names them all. */
#pragma once

#include "arch/arm64/arm64.h"
#include "arch/ppc64le/ppc64le.h"
#include "arch/x86/i386.h"
#include "arch/x86/x86_64.h"

/* NULL for a machine without a table. The tables are for little-endian files only. */
const struct arch *arch_for_elf(unsigned elf_machine, unsigned elf_class);

/* Of the programs that run on this machine with words of that size; or NULL. */
const struct arch *arch_running_with(unsigned word_size);

/* The machine that this program runs on. */
const struct arch *arch_running(void);
