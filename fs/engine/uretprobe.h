/* Whether this kernel's return probes are safe in a program that runs under seccomp. */
#pragma once

#include <stdbool.h>

/*
 * From Linux 6.11 a uretprobe returns through a system call. Until 6.14 and its backports, seccomp
 * filters saw that call, did not know it and so killed the program. This asks the running kernel,
 * in a child, and says yes if in doubt. Call it before there are threads.
 */
bool uretprobes_kill_under_seccomp(void);
