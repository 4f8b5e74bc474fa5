/* Names the kernel's addresses, while modules come and go. All times are by record_clock. */
#pragma once

#include "resolver/resolver.h"

/* Borrows the resolver. Loads the symbols now, while no reader waits for them. */
struct kernel_names *kernel_names_new(struct resolver *resolver, GError **error);
void kernel_names_free(struct kernel_names *names);

/* As target_symbolize, for a hit at that time. The name is valid until the next call. */
const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t time,
			      uint64_t *offset);

/* Whether vmlinux has a function of that name. */
bool kernel_names_have(const struct kernel_names *names, const char *function);

/* For an address that has just been named, in the key of a summary's slot. */
void kernel_names_watch(struct kernel_names *names, uint32_t slot, uint64_t address, uint64_t time);

/* Whether another function has come to lie at one of the slot's addresses. */
bool kernel_names_had_changed(struct kernel_names *names, uint32_t slot, uint64_t time);
void kernel_names_stop_watching(struct kernel_names *names, uint32_t first_slot, uint32_t slots);
