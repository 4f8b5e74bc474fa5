/* How a machine's programs find their thread-local variables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a slot in the GOT holds. The earlier ones are simpler to follow. */
enum tls_model {
	TLS_INITIAL_EXEC, /* the distance from the thread pointer */
	TLS_DESCRIPTOR,	  /* a function and its argument */
	TLS_DYNAMIC,	  /* the argument of __tls_get_addr: a file's number and an offset */
	TLS_MODELS,
};

struct tls_abi {
	int pointer_register; /* NO_REGISTER if a probe is not given it, and the task has a copy */
	bool is_saved_late;   /* the kernel makes that copy only when it switches tasks */

	/* An executable's block ends at the thread pointer, or else starts just after it. */
	bool grows_down;
	uint8_t reserved;      /* bytes before that start */
	uint16_t pointer_bias; /* added to the thread pointer */
	uint16_t block_bias;   /* taken from an offset in a block */
	int16_t dtv_offset; /* from the thread pointer to glibc's pointer to the thread's blocks */
	bool has_static_pairs; /* the file's number is 0 if the offset is from the thread pointer */

	uint32_t relocations[TLS_MODELS]; /* 0 for none */
	uint32_t offset_relocation;	  /* of the second word of a TLS_DYNAMIC */
};
