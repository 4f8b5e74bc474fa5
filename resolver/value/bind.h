/*
 * Binding answers "what can be read here, and how": it turns `args` into the fetches and fields of
 * a site whose address is already chosen.
 */
#pragma once

#include "arch/common/arch.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/plan.h"
#include "resolver/symbol/elf/storage.h"
#include "resolver/symbol/elf/variants.h"

#include <elfutils/libdwfl.h>

struct btf;
struct image;

/* The text of an `args` file, parsed once for all the sites of a plan. */
struct args;

/* NULL or blank text gives the point's default fields. */
struct args *args_parse(const char *text, GError **error);
void args_free(struct args *args);
DEFINE_OWNED(args, args_free)

enum pc_kind {
	PC_ENTRY,	  /* an out-of-line copy's entry: the calling convention holds */
	PC_INLINED_ENTRY, /* the start of an inlined instance */
	PC_LINE,
	PC_OFFSET,
	PC_RETURNED,  /* a kretprobe or uretprobe: just after the return instruction */
	PC_RETURNING, /* on a return instruction */
};

struct pc_context;

/* What binding asks of the target. Each may be NULL. */
struct pc_lookups {
	/* The DIE of a global variable that the site's own unit does not define. */
	bool (*global)(const struct pc_context *context, const char *name, Dwarf_Die *die);
	/* The defining DIE of a type that is only declared, or is named in a cast. */
	bool (*type)(const struct pc_context *context, int tag, const char *name, Dwarf_Die *die);
	/* Where a data symbol is, in the terms of `address` below; 0 if that is hidden. */
	bool (*symbol)(const struct pc_context *context, const char *name, uint64_t *address,
		       enum storage *storage);
	/* Turns a DW_OP_addr operand into those terms. */
	bool (*relocate)(const struct pc_context *context, Dwarf_Addr link_address,
			 uint64_t *address);
	/* Whether the function that holds the site has that name too. */
	bool (*alias)(const struct pc_context *context, const char *name);
	/* Whether the code gives no sign that the function returns anything in this register. */
	bool (*result_is_idle)(const struct pc_context *context, unsigned number);
	/* Whether the function never reads what it is passed in this register. */
	bool (*argument_is_idle)(const struct pc_context *context, unsigned number);
	/* Of what a DW_OP_addr operand names. */
	enum storage (*storage)(const struct pc_context *context, Dwarf_Addr link_address);
};

/* How the integer registers at a site differ from those at an address near it. */
struct drift {
	uint32_t unknown; /* a bit for each */
	int32_t added[32];
	uint64_t return_address; /* that the call at the site has yet to push; else 0 */
};

/* One site, as binding needs to know it. */
struct pc_context {
	const struct arch *arch;
	const struct pc_lookups *lookups;
	struct image *image; /* for the lookups only */
	enum pc_kind pc_kind;
	bool in_kernel;
	bool is_go;
	bool shares_frame;	/* with the callee of a tail call, so the frame is recorded */
	bool signature_changed; /* a clone such as .isra: the prototype's registers do not hold */
	bool is_late; /* it follows an instruction that may have changed an argument's register */
	bool name_is_shared; /* by unrelated functions, so BTF may describe another of them */
	const char *symbol;  /* the raw name of the symbol that holds the site */

	/* Kernel: the run-time address, or 0 if it is hidden. Program: the link address. */
	uint64_t address;
	uint64_t file_offset; /* program only */

	/* With DWARF; otherwise `function` is NULL. */
	Dwfl_Module *module;
	Dwarf_Die *function;   /* the concrete subprogram or inlined instance that is probed */
	Dwarf_Addr pc;	       /* the site, as that DIE's ranges count */
	struct drift drift;    /* from `pc`, if the site had to move */
	Dwarf_Addr list_shift; /* from `pc` to where its location lists describe the site */
	Dwarf_Die
		declaration; /* if set, it names the parameters, and `function` only places them */
	struct thunk thunk;  /* what is yet to be done to `this`, or was done to the result */
	unsigned line;	     /* PC_LINE: several lines can share an address but not its values */

	const struct btf *btf;	   /* the kernel's or the module's, or NULL */
	const char *tracefs;	   /* kernel only: its events name the system calls' parameters */
	const char *operands;	   /* of an SDT marker, as its note has them; otherwise NULL */
	const char *dwarf_problem; /* why DWARF that exists cannot be read, or NULL */
};

/*
 * Adds fetches and fields to `site`, by its role: SITE_CALL_BEGIN takes all but the return value,
 * SITE_CALL_END only that, and both get `frame` and `thread`. SITE_CALL_WHOLE is bound twice, at
 * an entry and at a return. A variable that this site does not have becomes a FIELD_UNKNOWN;
 * whether any site had it is remembered in `args`.
 */
bool bind_site(struct site *site, const struct pc_context *context, struct args *args,
	       GError **error);

/* The same for a tracepoint, from the text of its `format` file. */
bool bind_tracepoint(struct site *site, const char *format, struct args *args, GError **error);

/*
 * Ends a plan's binding. Refuses a name that no site had, with the names that exist; sets
 * `plan->args`; and notes the fields that are unknown or were left out.
 */
bool bind_finish(struct plan *plan, struct args *args, GError **error);

/* On a PC_ENTRY site: no event if the return address is within [start, end), as `address`. */
void bind_skip_callers(struct site *site, const struct pc_context *context, uint64_t start,
		       uint64_t end);

/* "ssize_t vfs_write(struct file *file, ...)" as a new string, or NULL without types. */
char *prototype_at(const struct pc_context *context, const char *name);

/* The names of the variables that can be read at the site. */
GPtrArray *variables_at(const struct pc_context *context);
