/*
 * The input to all of resolver/value. resolver/site has chosen an address; a pc_context says what
 * is known about it: what kind of point in a function it is, which DWARF or BTF describes it, and
 * what the compiler or the linker did that makes that description unsafe to take at its word.
 */
#pragma once

#include "arch/common/arch.h"
#include "resolver/symbol/elf/storage.h"
#include "resolver/symbol/elf/variants.h"

#include <elfutils/libdwfl.h>
#include <glib.h>

struct btf;
struct engine_limits;
struct image;
struct tls_layout;

enum pc_kind {
	PC_ENTRY,	  /* an out-of-line copy's entry: the calling convention holds */
	PC_INLINED_ENTRY, /* the start of an inlined instance */
	PC_LINE,
	PC_OFFSET,
	PC_RETURNED,  /* a kretprobe or uretprobe: just after the return instruction */
	PC_RETURNING, /* on a return instruction */
};

struct pc_context;
struct type;

/* Questions that only resolver/site, which knows the whole target, can answer. Each may be NULL. */
struct pc_lookups {
	/* The DIE of a global variable that the site's own unit does not define. */
	bool (*global)(const struct pc_context *context, const char *name, Dwarf_Die *die);
	/* The defining DIE of a type that is only declared, or is named in a cast. */
	bool (*type)(const struct pc_context *context, int tag, const char *name, Dwarf_Die *die);
	/* Each struct type_match for a name in any unit, or NULL. It is only lent. */
	const GArray *(*types)(const struct pc_context *context, const char *name);
	/* Where a data symbol is, in the terms of `address` below; 0 if that is hidden. */
	bool (*symbol)(const struct pc_context *context, const char *name, uint64_t *address,
		       enum storage *storage);
	/* The source file under which a program's symbol table lists a static one, or NULL. */
	const char *(*file_of)(const struct pc_context *context, const char *name);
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
	/* Of a program whose machine has a `tls`. */
	const struct tls_layout *(*tls)(const struct pc_context *context);
	/* A type that neither the context's DWARF nor its BTF has, from another of the images. */
	bool (*other_type)(const struct pc_context *context, int tag, const char *name,
			   struct type *type);
};

/* How the integer registers differ at a site that had to move from where it belongs. */
struct register_deltas {
	uint32_t unknown; /* a bit for each */
	int32_t added[32];
	uint64_t return_address; /* that the call at the site has yet to push; else 0 */
};

struct pc_context {
	const struct arch *arch;
	const struct engine_limits *limits; /* or NULL for none */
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
	Dwarf_Die *function; /* the concrete subprogram or inlined instance that is probed */
	Dwarf_Die unit;	     /* if set, the site is in no function and sees the globals of this */
	Dwarf_Addr pc;	     /* the site, as that DIE's ranges count */
	struct register_deltas deltas; /* from `pc`, if the site had to move */
	Dwarf_Addr list_shift;	       /* from `pc` to where its location lists describe the site */
	Dwarf_Die declaration;	       /* if set, it names the parameters that `function` locates */
	struct thunk thunk; /* what is yet to be done to `this`, or was done to the result */
	unsigned line;	    /* PC_LINE: several lines can share an address but not its values */

	const struct btf *btf;	   /* the kernel's or the module's, or NULL */
	const char *tracefs;	   /* kernel only: its events name the system calls' parameters */
	const char *operands;	   /* of an SDT marker, as its note has them; otherwise NULL */
	const char *dwarf_problem; /* why DWARF that exists cannot be read, or NULL */
};

static inline bool pc_is_returning(const struct pc_context *context)
{
	return context->pc_kind == PC_RETURNED || context->pc_kind == PC_RETURNING;
}
