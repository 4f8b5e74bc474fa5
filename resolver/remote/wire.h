/*
 * Data as bytes, for another process of the same program. A wire either writes or reads, so one
 * function describes a structure for both directions. Past the end of its bytes it reads zeros.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct wire {
	GByteArray *out; /* NULL when reading */
	GBytes *in;
	const uint8_t *next;
	size_t left;
	bool is_broken;
};

/* The bytes must outlast the wire. */
struct wire wire_reading(GBytes *bytes);

void wire_bytes(struct wire *wire, void *bytes, size_t size);
#define wire_plain(wire, value) wire_bytes(wire, &(value), sizeof(value))

/* Not every byte is a bool, so wire_plain is no way to read one. */
void wire_flag(struct wire *wire, bool *flag);

/*
 * Returns the count that was written, or read; 0 once the wire is broken. What is counted takes
 * `least` bytes each or more, which keeps a reader's memory in proportion to what it reads.
 */
size_t wire_count(struct wire *wire, size_t count, size_t least);

/* NULL is read as an empty block. What is read shares the memory of the wire's bytes. */
void wire_block(struct wire *wire, GBytes **block);

/* It may be NULL. When read it is new, and the caller's even if the wire broke. */
void wire_text(struct wire *wire, char **text);
