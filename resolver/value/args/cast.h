/* The `:TYPE` of a word of `args`, which says how its value is to be read and shown. */
#pragma once

#include <stdbool.h>

#define ARGS_MAX_ELEMENTS 64 /* the N of a cast such as :u8[N] */

struct arg_spec;

enum cast_kind {
	CAST_NONE,
	CAST_UNSIGNED,
	CAST_SIGNED,
	CAST_HEX,
	CAST_BITS,
	CAST_SYMBOL,
	CAST_STRING,
	CAST_USER_STRING,
	CAST_BYTES,
	CAST_STRINGS,
	CAST_PATH,
	CAST_SYMSTR,
	CAST_ERRNO,
	CAST_SIGNAL,
	CAST_SYSCALL,
	CAST_ENUM,
	CAST_FLAGS,
	CAST_IP,
	CAST_BIG_ENDIAN,
	CAST_SOCKADDR,
	CAST_NAME,
};

struct cast {
	enum cast_kind kind;
	unsigned size;	/* 0 keeps the value's own */
	unsigned count; /* of an array, or 0 */
	unsigned bit_size, bit_offset;
	char *name; /* in enum(NAME) and flags(PREFIX) */

	/* Of a string, bytes or sockaddr: the number or the value in its brackets, if it has any.
	 */
	unsigned limit;
	struct arg_spec *length;
};

/* Whether it shows a block of memory, so that a raw fetch names the block and is not loaded. */
static inline bool cast_reads_memory(const struct cast *cast)
{
	switch (cast->kind) {
	case CAST_STRING:
	case CAST_USER_STRING:
	case CAST_BYTES:
	case CAST_STRINGS:
	case CAST_SOCKADDR:
		return true;
	default:
		return cast->count;
	}
}

/* Whether it is `:bytes`, or a `:string` with a length. */
static inline bool cast_is_buffer(const struct cast *cast)
{
	return cast->kind == CAST_BYTES ||
	       (cast->kind != CAST_SOCKADDR && (cast->limit || cast->length));
}
