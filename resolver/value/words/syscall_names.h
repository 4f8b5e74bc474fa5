/* The names of system calls, from the kernel's headers that probefs was built with. */
#pragma once

#include "resolver/plan/term.h"

/* A new array of struct enumerator. The machine must be one whose programs run here. */
GArray *syscall_names(const struct arch *arch, bool in_kernel);

/* In the kernel: the value that those have for this number, in the current task. */
const struct term *syscall_of_task(const struct arch *arch, const struct term *number);
