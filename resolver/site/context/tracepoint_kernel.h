/* The kernel's types and globals, for the words of a tracepoint's `args` that need them. */
#pragma once

#include "resolver/value/tracepoint/bind_tracepoint.h"

struct tracepoint_kernel;

/* Borrows vmlinux and the modules. If a module has the event, its types come first among theirs. */
struct tracepoint_kernel *tracepoint_kernel_new(GPtrArray *images, const char *event);
void tracepoint_kernel_free(struct tracepoint_kernel *kernel);
DEFINE_OWNED(tracepoint_kernel, tracepoint_kernel_free)

struct tracepoint_binder *tracepoint_kernel_binder(struct tracepoint_kernel *kernel);
