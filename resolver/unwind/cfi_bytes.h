/* A place in call frame information. Reading past the end gives zeros, and is remembered. */
#pragma once

#include "arch/common/code.h"
#include "resolver/symbol/dwarf/abbreviations.h"

struct cfi_bytes {
	const uint8_t *at, *end;
	bool is_cut;
};

static inline struct cfi_bytes cfi_take(struct cfi_bytes *bytes, uint64_t size)
{
	const uint8_t *start = bytes->at;

	if (size > (uint64_t)(bytes->end - start)) {
		*bytes = (struct cfi_bytes){bytes->end, bytes->end, true};
		return *bytes;
	}
	bytes->at += size;
	return (struct cfi_bytes){start, bytes->at, false};
}

/* Signed numbers are given in two's complement. */
static inline uint64_t cfi_extend(uint64_t number, size_t bits)
{
	return bits && bits < 64 ? code_signed(number, bits) : number;
}

static inline uint64_t cfi_number(struct cfi_bytes *bytes, unsigned size)
{
	struct cfi_bytes taken = cfi_take(bytes, size);

	return taken.is_cut ? 0 : code_number(taken.at, size);
}

static inline uint64_t cfi_signed_number(struct cfi_bytes *bytes, unsigned size)
{
	return cfi_extend(cfi_number(bytes, size), 8 * (size_t)size);
}

static inline uint64_t cfi_unsigned(struct cfi_bytes *bytes)
{
	bytes->is_cut |= bytes->at == bytes->end;
	return read_leb128(&bytes->at, bytes->end);
}

static inline uint64_t cfi_signed(struct cfi_bytes *bytes)
{
	const uint8_t *start = bytes->at;
	uint64_t number = cfi_unsigned(bytes);

	return cfi_extend(number, 7 * (bytes->at - start));
}
