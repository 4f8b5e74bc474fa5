/* The parameters of a system call, at the kernel's wrapper for it. */
#pragma once

#include "resolver/value/scope/scope.h"

/* Does nothing unless the function is such a wrapper. */
void syscall_scope_fill(struct variable_scope *scope);
