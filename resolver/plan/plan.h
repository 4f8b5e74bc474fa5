/*
 * A plan says how to probe one point: where (sites), what the kernel records there (fetches) and
 * what a reader is shown (fields, computed from the fetches). It is plain data, owns all that it
 * points to, outlives its target and never changes once the resolver has returned it.
 * It crosses between processes, so each member is also named in remote/wire_plan.c.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/plan/formula.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel takes 128 arguments and 4,094 bytes a definition; the rest is left to its writer. */
#define SITE_MAX_FETCHES 120
#define SITE_MAX_FETCH_TEXT 3600

enum fetch_kind {
	FETCH_UNSIGNED,
	FETCH_SIGNED,
	FETCH_STRING,	   /* in the probed code's own address space */
	FETCH_USER_STRING, /* in user memory, seen from the kernel */
};

struct fetch {
	/*
	 * The kernel's syntax without name or type, such as "+8(%si)", built from parsed parts
	 * only. For a tracepoint, the name of one of its fields.
	 */
	char *expression;
	enum fetch_kind kind;
	uint8_t size;	/* of a number: 1, 2, 4 or 8 */
	uint16_t count; /* elements of an array of numbers; 0 for a single one */
};

enum field_kind {
	FIELD_UNKNOWN, /* always `?` at this site; `why` has the reason */
	FIELD_SIGNED,
	FIELD_UNSIGNED,
	FIELD_HEX,
	FIELD_BOOL,
	FIELD_ENUM,
	FIELD_SYMBOL, /* a run-time code address */
	FIELD_FLOAT,  /* the bits of an IEEE number of `size` bytes */
	FIELD_STRING,
};

struct enumerator {
	char *name;
	int64_t value;
};

struct field {
	char *name; /* printable ASCII without space, quote, backslash or `=`; never a built-in's */
	enum field_kind kind;
	uint8_t size; /* of a number, or of one element of an array */

	/* A single number, already cut to its width and sign-extended. NULL for the others. */
	struct formula *number;

	/*
	 * Without `number`, the fetch that holds the array or the string. A string may also lie in
	 * an array or a number, read as bytes up to the first NUL, or up to `length`.
	 */
	unsigned fetch;
	uint32_t limit;		/* a string is at most this long, as char[N] is; 0 for no limit */
	struct formula *length; /* of a counted string, or NULL */

	GArray *guards;	     /* unsigned: `?` if one of these fetches is 0 or faulted; or NULL */
	GArray *enumerators; /* struct enumerator, for FIELD_ENUM */
	bool is_signed;	     /* how to print a FIELD_ENUM value that has no name */
	char *why;	     /* it is `?`, always or often; or NULL */
};

enum site_role {
	SITE_HIT,	 /* each hit is an event */
	SITE_CALL_BEGIN, /* these three come in `call` plans only */
	SITE_CALL_END,
	SITE_CALL_WHOLE, /* a function that is only a return instruction begins and ends at once */

	/*
	 * Where a function starts with a loop, its entry is passed again on each round. These two
	 * are no events and come after the others. The kernel must not filter a plan that has them.
	 */
	SITE_LOOP,	/* the thread's next HIT or BEGIN of this `copy` is no event */
	SITE_LOOP_EXIT, /* takes that back: the loop's branch went the other way */

	/*
	 * A function that ends in a tail call returns where its callee does. This site at its entry
	 * is no event either, and says in which frame those returns are the function's.
	 */
	SITE_TAIL,
};

static inline bool site_guards_loop(enum site_role role)
{
	return role == SITE_LOOP || role == SITE_LOOP_EXIT;
}

static inline bool site_is_auxiliary(enum site_role role)
{
	return site_guards_loop(role) || role == SITE_TAIL;
}

struct site {
	enum site_role role;
	bool on_return; /* a kretprobe or uretprobe on the function that starts here */

	bool is_in_caller; /* at a call of the function or just after it, so a stack lacks its frame
			    */
	/* Kernel: "SYMBOL+N" or "MODULE:SYMBOL+N". Tracepoint: "SYSTEM/EVENT". Program: NULL. */
	char *place;
	uint64_t file_offset;	   /* program only */
	uint64_t semaphore_offset; /* program only: an SDT marker's counter in the file, or 0 */

	/*
	 * Where the kernel would miscount the semaphore at this site: an unused place in the file
	 * for the breakpoint that counts instead, and the two link addresses. Otherwise all 0.
	 */
	uint64_t spare_offset;
	uint64_t marker_address;
	uint64_t semaphore_address;

	char *function;	   /* for events: as listed, so with %XX escapes */
	char *description; /* for `info`: "vfs_write+0x1c, inlined in ksys_write" */

	/* Sites of one `copy` work only together: a call's beginning and all of its ends. */
	unsigned copy;

	/*
	 * Where the function has no frame of its own yet, or any more, a frame-pointer walk skips
	 * its caller. There, the fetch of the return address, with its type; elsewhere NULL.
	 */
	char *caller;

	GArray *fetches;   /* struct fetch */
	GPtrArray *fields; /* struct field, in the order shown; a call shows BEGIN's, then END's */

	struct formula *condition; /* a hit is no event where this gives 0; or NULL */
	struct formula *frame;	   /* in a call: equal at its BEGIN and END, unequal when nested */
	struct formula *thread;	   /* in a call: what stands in for the thread id; or NULL */

	/* A SITE_TAIL and the returns of its copy have this and `frame`. It gives 0 once returned.
	 */
	struct formula *return_address;
	bool is_borrowed; /* in the callee: an event only in a frame that a SITE_TAIL has seen */
};

enum plan_kind {
	PLAN_KERNEL,
	PLAN_PROGRAM,
	PLAN_TRACEPOINT,
};

struct plan {
	enum plan_kind kind;
	int file;	    /* PLAN_PROGRAM: a descriptor of the file that was parsed; else -1 */
	GPtrArray *sites;   /* struct site, at least one */
	char *args;	    /* what the `args` file shows; given as args again, it means the same */
	char *source;	    /* the symbol source that was used */
	GPtrArray *notes;   /* char: each site or field left out and why; what is not seen */
	GPtrArray *modules; /* char: the kernel modules that hold sites */
};

GArray *enumerators_new(void);

struct field *field_new(const char *name, enum field_kind kind);
void field_free(struct field *field);
DEFINE_OWNED(field, field_free)

struct site *site_new(void);
void site_free(struct site *site);
DEFINE_OWNED(site, site_free)

/* Plans are counted references; the count is atomic. */
struct plan *plan_new(enum plan_kind kind);
struct plan *plan_ref(struct plan *plan);
void plan_unref(struct plan *plan);
DEFINE_OWNED(plan, plan_unref)

bool plan_has_role(const struct plan *plan, enum site_role role);

/* Whether some event is made of two hits, a call's beginning and its end. */
bool plan_pairs_calls(const struct plan *plan);
