/*
 * A target is something with functions: the kernel, a module, a program, or a system of
 * tracepoints. Getting one from the resolver is cheap, since it loads on first use. So any function
 * here may be slow.
 *
 * Function names, both ways, are as the tree spells them: with %XX escapes, and perhaps narrowed by
 * `@` or a glob. Returned text is the caller's, and safe on a terminal.
 */
#pragma once

#include "resolver/browse/related.h"
#include "resolver/common/options.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"
#include "resolver/plan/unwind_rule.h"

struct target;

/* With copies of the pattern's names and descriptor. */
struct target *target_new(const struct resolver_options *options, const struct target *pattern,
			  GError **error);

struct target *target_ref(struct target *target);
void target_unref(struct target *target);
DEFINE_OWNED(target, target_unref)

/* Sorted, distinct names that nobody may change; the caller drops its reference to the array. */
GPtrArray *target_list(struct target *target, GError **error);

/* Whether the name means anything, probeable or not. ENOENT gives the nearest names. */
bool target_lookup(struct target *target, const char *function, GError **error);

/* The contents of a function's `info` and `lines`. */
char *target_info(struct target *target, const char *function, GError **error);
char *target_lines(struct target *target, const char *function, GError **error);

/* The names in a function's callees/, callers/ or types/, as a new reference. */
struct related *target_related(struct target *target, const char *function, enum relation relation,
			       GError **error);

/* The place of one of them as a new string, or ENOENT. It is quick for the latest few folders. */
char *target_place_of(struct target *target, const char *function, enum relation relation,
		      const char *name, GError **error);

/* The contents of a file in a function's types/, listed or not. */
char *target_type(struct target *target, const char *function, const char *type, GError **error);

/* A NULL `wanted` asks for the default fields. */
struct plan *target_plan(struct target *target, const char *function, const struct point *point,
			 const struct wanted_fields *wanted, GError **error);

/* Loads what the next two need. Otherwise their first call does, in a hurry and only once. */
bool target_prepare_names(struct target *target, GError **error);

/*
 * Names the function that holds an address: a run-time address in the kernel or a module, a file
 * offset in a program. It uses symbol tables only. Returns the name as listed, valid while the
 * target is held, or NULL; `offset` is from the function's start.
 */
const char *target_symbolize(struct target *target, uint64_t address, uint64_t *offset);

/* Whether an address is among vmlinux's functions, where no module can come to lie. */
bool target_is_in_vmlinux(struct target *kernel, uint64_t address);

/* Whether target_symbolize has this name for some address. Slow. */
bool target_has_symbol(struct target *target, const char *name);

/* For a program: converts a run-time address, given where one of its file offsets is mapped. */
bool target_file_offset(struct target *target, uint64_t address, uint64_t known_address,
			uint64_t known_offset, uint64_t *file_offset);

/* The address that a file offset of code has in the program's symbols, and that addr2line takes. */
bool target_link_address(struct target *program, uint64_t file_offset, uint64_t *address);

/*
 * The functions that are inlined at a file offset, innermost first, and last the one that
 * target_symbolize gives; NULL if that gives none. The names are as listed, and the array is the
 * caller's. The first call for a part of the program reads its DWARF, in a hurry.
 */
GPtrArray *target_symbolize_frames(struct target *program, uint64_t file_offset);

/*
 * Whether the next byte begins a signal's trampoline or a context's start. Those are returned to
 * without having made a call, so the byte before the return address is padding or another
 * function's.
 */
bool target_precedes_trampoline(struct target *program, uint64_t file_offset);

/*
 * The rule for the instruction that holds the offset; UNWIND_UNKNOWN if the file does not say. It
 * is valid while the target is held. The first call loads the whole table, in a hurry and only
 * once. The registers are those of the machine that the file claims, which need not be this one.
 */
const struct unwind_rule *target_unwind_rule(struct target *program, uint64_t file_offset);

/* The `address_table` of a target whose addresses are the kernel's. */
GBytes *kernel_address_table(struct target *target, bool is_hurried, GError **error);

/* Whether its events need the target's address table. */
bool plan_shows_symbols(const struct plan *plan);
