/*
 * A plan says how to probe one point: where (sites), and what a reader is shown there (fields,
 * whose values are formulas). It is all that the resolver tells the engine, and says nothing of how
 * the kernel is to do it. It is plain data, owns all that it points to, outlives its target and
 * never changes once the resolver has returned it.
 *
 * It crosses between processes, so each member is also named in remote/wire_plan.c, and
 * remote/check_plan.c checks what is promised here.
 */
#pragma once

#include "arch/common/arch.h"
#include "resolver/common/owned.h"
#include "resolver/plan/formula.h"
#include "resolver/plan/path_layout.h"
#include "resolver/plan/timer.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Longer ones are cut. */
#define MOST_STRING_BYTES 4096
#define MOST_BUFFER_BYTES 16384

#define MOST_SAVED 32 /* numbers that the beginning of a call keeps for its end */

#define MOST_ERRNO 4095
#define IP6_BYTES 16
#define MOST_SOCKADDR_BYTES 110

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

/*
 * How a value is written, where its kind alone does not say. The text follows from the recorded
 * number or bytes, so equal values have equal text.
 */
enum field_style {
	STYLE_PLAIN,

	/* Of a number. */
	STYLE_TIME,   /* as an event's own */
	STYLE_ERRNO,  /* of 8 bytes if unsigned: from -MOST_ERRNO to -1 by name, else by its kind */
	STYLE_FLAGS,  /* of a FIELD_HEX: by its `enumerators`, in their order */
	STYLE_SYMSTR, /* of a FIELD_SYMBOL: with an offset, by the code that lay there at the hit */

	/* Of a FIELD_STRING. */
	STYLE_COMM,	/* as an event's own */
	STYLE_NAME,	/* without quotes, and escaped as names are */
	STYLE_BYTES,	/* in hex */
	STYLE_STRINGS,	/* at `address` are at most `limit` pointers of `size`, and a NULL */
	STYLE_PATH,	/* `address` is that of a dentry or a struct path, in the kernel */
	STYLE_IP,	/* 4 or IP6_BYTES; or a FIELD_UNSIGNED of 4, in network order */
	STYLE_SOCKADDR, /* of any family. These two have a `length`, and are never cut */
};

/*
 * A whole is shown together with its parts. Those are hidden fields that follow it, each with its
 * own parts after it. A part that does not apply at a hit is not read, and is `?`.
 */
enum field_shape {
	SHAPE_PLAIN,
	SHAPE_VARIANT, /* a FIELD_ENUM. A number without an enumerator is shown as its one part */

	/* These are FIELD_UNSIGNED. */
	SHAPE_LIST,   /* its number is its length, but at most one more than it has parts */
	SHAPE_STRUCT, /* the number of these two is 0 */
	SHAPE_TUPLE,
};

#define MOST_PART_DEPTH 8 /* of one that can be a whole */

struct enumerator {
	char *name;
	int64_t value;
	uint64_t mask; /* of a flag that is one value of several bits, as O_RDONLY is; else 0 */
};

/*
 * A flag is shown where these bits of the number are its value, unless an earlier one has stood for
 * some of them. So one without a value or a mask names the number 0.
 */
static inline uint64_t enumerator_bits(const struct enumerator *flag)
{
	return flag->mask ?: (uint64_t)flag->value ?: UINT64_MAX;
}

struct field {
	char *name; /* printable ASCII without space, quote, backslash or `=`; never a built-in's */
	enum field_kind kind;
	uint8_t size; /* of a number, or of one element of an array */

	/* A single number, already cut to its width and sign-extended. NULL for the others. */
	struct formula *number;

	/* Where an array or a string begins. NULL for the others. */
	struct formula *address;
	bool in_user_memory; /* rather than in the address space of the probed code */
	uint16_t count;	     /* of an array's elements; otherwise 0 */
	uint32_t limit;	     /* a string is at most this long, as char[N] is; 0 for no limit */
	bool is_buffer;	     /* a string that may be as long as MOST_BUFFER_BYTES */

	/*
	 * How many bytes a string has, NULs included, or how many elements an array, which is then
	 * cut at `count`; or NULL. A negative one gives `?`, and with 0 the address is not read.
	 */
	struct formula *length;

	/* struct formula: pointers on the way and conditions; one that is 0 gives `?`. Or NULL */
	GPtrArray *guards;

	/* struct enumerator, for FIELD_ENUM and STYLE_FLAGS. Any other's serve only `filter`. */
	GArray *enumerators;

	bool is_signed; /* its number or elements are extended by their sign */
	char *why;	/* of a FIELD_UNKNOWN; else NULL */
	bool is_hidden; /* it is recorded for another setting, and events do not show it */
	enum field_style style;
	enum field_shape shape;
	struct path_layout *path; /* of STYLE_PATH; else NULL */

	/* Of a part, whose name may be another field's too. */
	uint8_t depth; /* how many wholes it is in; 0 for any other field */
	uint64_t when; /* the number of a variant at which it applies, or its index in a list */
	char *label;   /* as a member of a struct or a variant; else NULL */

	/* Only within the resolver: an unknown field holds the place of this word's. Else NULL. */
	char *task_word;
};

enum site_role {
	SITE_HIT,	 /* each hit is an event */
	SITE_CALL_BEGIN, /* these three come in `call` plans only */
	SITE_CALL_END,
	SITE_CALL_WHOLE, /* a function that is only a return instruction begins and ends at once */

	/*
	 * Where a function starts with a loop, its entry is passed again on each round. These two
	 * are no events and come after the others.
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

/* In a graph, the sites of the function itself come first. Only they are bound to `args`. */
enum graph_part {
	GRAPH_NONE,
	GRAPH_ROOT,
	GRAPH_CALLEE,
};

struct site {
	enum site_role role;
	enum graph_part graph;
	uint32_t code_size; /* where a graph's call begins: of its function from here on; or 0 */
	bool on_return;	    /* it is hit when the function that starts here returns */
	bool is_entry;	    /* it is at the start of an out-of-line function */
	bool is_exit;	    /* it is on an instruction that leaves the function */
	bool is_in_caller;  /* it is at a call or just after it, so a stack lacks the function */

	/* In the kernel. */
	char *module; /* or NULL */
	char *symbol;
	uint64_t symbol_offset;
	uint64_t symbol_address; /* at run time, without the offset; 0 if the kernel hides it */

	/* Of a tracepoint. */
	char *system;
	char *event;

	/* In a program. */
	uint64_t file_offset;
	uint64_t address;	   /* as linked, like the operand of a FORMULA_STATIC */
	uint64_t semaphore_offset; /* of an SDT marker's counter in the file, or 0 */
	int64_t frame_shift; /* from a hit's address to one that DWARF counts as the site's code */

	/*
	 * Where the kernel would miscount the semaphore at this site: an unused place in the file
	 * for the breakpoint that counts instead, and the semaphore's link address. Otherwise 0.
	 */
	uint64_t spare_offset;
	uint64_t semaphore_address;

	char *function;	   /* for events: as listed, so with %XX escapes */
	char *description; /* for `info`: "vfs_write+0x1c, inlined in ksys_write" */

	/* Sites of one `copy` work only together: a call's beginning and all of its ends. */
	unsigned copy;

	/*
	 * The return address, where the function has no frame of its own yet, or any more; else
	 * NULL. The kernel's walk of its stack skips that caller, and a graph nests calls by it.
	 */
	struct formula *caller;

	GPtrArray *names;  /* char: those that the steps of its formulas refer to */
	GPtrArray *fields; /* struct field, in the order shown; a call shows BEGIN's, then END's */

	/*
	 * struct formula: at a SITE_CALL_BEGIN, the plan's `saved_count` numbers for the fields of
	 * the call's end. One that this site does not have is NULL.
	 */
	GPtrArray *saved;

	struct formula *condition; /* a hit is no event where this gives 0; or NULL */
	struct formula *frame;	   /* in a call: equal at its BEGIN and END, unequal when nested */
	struct formula *thread;	   /* in a call or a span: what stands in for its id; or NULL */

	/* A SITE_TAIL and the returns of its copy have this and `frame`. 0 once returned. */
	struct formula *return_address;
	bool is_in_callee; /* of a tail call: an event only in a frame that a SITE_TAIL has seen */
};

enum plan_kind {
	PLAN_KERNEL,
	PLAN_PROGRAM,
	PLAN_TRACEPOINT,
	PLAN_TIMER, /* one site, whose registers are those of the code that it interrupts */
};

struct plan {
	enum plan_kind kind;
	const struct arch *arch; /* the machine of the probed code */
	int file;	    /* PLAN_PROGRAM: a descriptor of the file that was parsed; else -1 */
	GPtrArray *sites;   /* struct site, at least one */
	char *args;	    /* what the `args` file shows; given as args again, it means the same */
	char *source;	    /* the symbol source that was used */
	GPtrArray *notes;   /* char: each site or field left out and why; what is not seen */
	char *warning;	    /* what whoever installs it should be told at once, or NULL */
	GPtrArray *modules; /* char: the kernel modules that hold sites */

	unsigned saved_count; /* at each SITE_CALL_BEGIN */

	/* Of a span's start. Its stack is no field of its sites. */
	bool wants_stack;
	char *stack_name; /* as events show it, or NULL if they do not */

	struct timer timer; /* of a PLAN_TIMER; no parser sets it */

	/* For the two points of a span. The daemon sets these before it shares the plan. */
	struct plan *start; /* of the end: a reference to the plan of `since`; else NULL */
	GStrv match; /* of both: the fields that must be equal in turn; none for the thread */
};

GArray *enumerators_new(void);
void enumerators_add(GArray *enumerators, const char *name, int64_t value, uint64_t mask);
GArray *enumerators_copy(const GArray *enumerators); /* NULL for NULL */

struct field *field_new(const char *name, enum field_kind kind);
struct field *field_copy(const struct field *field);
void field_free(struct field *field);
DEFINE_OWNED(field, field_free)

/* Takes the formula. */
void field_add_guard(struct field *field, struct formula *pointer);

/* Its address as linked; in the kernel, at run time. */
static inline uint64_t site_code_start(const struct site *site)
{
	return site->symbol ? site->symbol_address + site->symbol_offset : site->address;
}

struct site *site_new(void);
void site_free(struct site *site);
DEFINE_OWNED(site, site_free)

/* The first finds no parts, and the second nothing else. */
const struct field *site_find_field(const struct site *site, const char *name);
const struct field *site_find_part(const struct site *site, const char *name);

/* A new array that borrows all of its formulas, and its fields'. Some of them are NULL. */
GPtrArray *site_formulas(const struct site *site);

/* Whether it shows a field `NAME.MEMBER`. */
bool site_shows_members_of(const struct site *site, const char *name);

/* The index of a name in `names`, to which it is added if it is new. */
unsigned site_intern(struct site *site, const char *name);

/* Plans are counted references; the count is atomic. */
struct plan *plan_new(enum plan_kind kind);
struct plan *plan_ref(struct plan *plan);
void plan_unref(struct plan *plan);
DEFINE_OWNED(plan, plan_unref)

static inline bool plan_is_graph(const struct plan *plan)
{
	return plan->sites->len && ((const struct site *)plan->sites->pdata[0])->graph;
}

/* Whether it has a site with that index, and one whose fields the settings can name. */
static inline bool plan_has_own_site(const struct plan *plan, unsigned index)
{
	return index < plan->sites->len &&
	       ((const struct site *)plan->sites->pdata[index])->graph != GRAPH_CALLEE;
}

/* The first field or part of that name at any of those, or NULL. */
const struct field *plan_find_field(const struct plan *plan, const char *name);

/* Whether some formula is computed from it. */
bool plan_uses_fact(const struct plan *plan, enum hit_fact fact);

bool plan_has_role(const struct plan *plan, enum site_role role);

/* Whether some event is made of two hits, a call's beginning and its end. */
bool plan_pairs_calls(const struct plan *plan);

/* Whether its events are calls or spans. */
bool plan_has_duration(const struct plan *plan);

/* Whether each event of this site of the plan has a `begin`: a call's beginning, or a start. */
static inline bool site_has_begin(const struct plan *plan, const struct site *site)
{
	return site->role == SITE_CALL_END || (plan->start && site->role == SITE_HIT);
}

/* Whether some site is also hit when its function is not being called. */
bool plan_has_idle_hits(const struct plan *plan);
