/*
 * One model of types over DWARF and BTF, so that nothing else has to know which of the two a target
 * has.
 *
 * C's types refer to each other, in circles too, and a kernel has a great many. So none is
 * converted ahead of time. A struct type is a small value, passed by copy, that describes one link
 * of a chain such as `const` -> `pointer` -> `char`. The next link and the members are read when
 * asked for, through `ops`.
 */
#pragma once

#include "resolver/common/arena.h"
#include "resolver/plan/plan.h"
#include "resolver/value/common/pc_context.h"

/* Larger than any real object, and small enough that sums of bit offsets cannot overflow. */
#define TYPE_MAX_BITS (UINT64_C(1) << 48)

/* How deep any walk through types goes; only corrupt data is deeper. */
#define TYPE_MAX_DEPTH 32

enum type_kind {
	TYPE_UNKNOWN, /* also complex numbers and vectors */
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT, /* or class, or union */
	TYPE_FUNCTION,
	TYPE_TYPEDEF, /* type_resolve goes past these two */
	TYPE_QUALIFIER,
};

struct type {
	enum type_kind kind;
	const char *name;    /* or NULL */
	const char *keyword; /* "struct", "union", "enum" or NULL */
	uint64_t size;
	uint64_t count;	    /* of an array; 0 if it has no fixed length */
	unsigned alignment; /* if the debug information states one */
	bool is_signed;
	bool is_reference;
	bool is_declaration;

	/* These are set by type_resolve. */
	bool is_const;
	bool is_size; /* size_t or ssize_t */

	const struct type_ops *ops; /* NULL for one that is made up */
	const struct pc_context *context;
	const struct type *target; /* of a pointer or a qualifier that is made up */
	Dwarf_Die die;
	uint32_t id; /* in BTF; in DWARF, which dimension of an array this is */
};

struct member {
	const char *name; /* NULL for an anonymous member or a base class */
	struct type type; /* not resolved */
	uint64_t bit_offset;
	unsigned bit_size; /* of a bit-field; otherwise 0 */
	bool is_elsewhere; /* a virtual base or a Rust variant: it has no fixed offset */
};

struct type_ops {
	struct type (*next)(const struct type *type);
	void (*members)(const struct type *type, GArray *members);
	void (*enumerators)(const struct type *type, GArray *enumerators);
};

struct type type_integer(unsigned size, bool is_signed);

/* A number of no known type, shown in hex. */
struct type type_word(unsigned size);

struct type type_pointer_to(struct arena *arena, struct type target, unsigned size);
struct type type_const(struct arena *arena, struct type target);

/* What a pointer points to, an array holds, a function returns or a typedef stands for. */
struct type type_next(const struct type *type);

/* Goes past typedefs and qualifiers. */
struct type type_resolve(struct type type);

/* A struct's members or a function's parameters, of which `...` has the type void. */
GArray *type_members(const struct type *type);

/* An array of struct enumerator, as a field wants it. */
GArray *type_enumerators(const struct type *type);

bool type_is_char(const struct type *type);
