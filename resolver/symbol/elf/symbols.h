/*
 * The functions of one program, kernel or module, by name and by address, whichever table they came
 * from. Once finished it does not change.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/symbol/elf/demangle.h"
#include "resolver/symbol/elf/storage.h"

#include <libelf.h>
#include <stdint.h>

/* Why the kernel would refuse a probe. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_BLACKLIST,
	OBSTACLE_NOTRACE,
	OBSTACLE_INIT,
	OBSTACLE_LABEL,
	OBSTACLE_PATCHED,
	OBSTACLE_AMBIGUOUS,
};

struct symbol {
	uint64_t address;
	const char *raw;     /* without a version */
	const char *name;    /* as listed */
	const char *version; /* or NULL */
	const char *file;    /* the source file of a static function, or NULL */
	struct symbol *next; /* of the same `name` */
	uint32_t size;	     /* while adding, 0 for "up to the next" */
	uint8_t other;	     /* st_other */
	uint8_t kind;	     /* enum symbol_kind */
	uint8_t obstacle;
	bool is_local : 1;
	bool is_indirect : 1; /* an IFUNC: it returns the address of the real function */
	bool is_go : 1;
	bool is_unsized : 1;   /* so `size` is the distance to the next */
	bool is_ambiguous : 1; /* the kernel has another symbol of this raw name */
};

struct data_symbol {
	const char *name;
	uint64_t address;
	const char
		*file; /* of a static one, else NULL; one pointer for all the symbols of a file */
	uint32_t size;
	enum storage storage;
	bool is_local;
};

struct symbols {
	GArray *functions; /* struct symbol, by address; among aliases, the best known first */
	GArray *variables;
	struct name_slot *by_name; /* a hash table, made by symbols_finish */
	uint32_t name_mask;
	GStringChunk *strings;
	uint64_t go_start, go_end; /* the code that Go compiled */
	bool has_mangled_names;	   /* defined or imported */
	bool has_gaps; /* it was stripped, so the next symbol need not be the next function */
	bool switches_stacks; /* it imports swapcontext */
};

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);
DEFINE_OWNED(symbols, symbols_free)

/* These copy the name. What they return can be filled in until the next one is added. */
struct symbol *symbols_add(struct symbols *symbols, const char *raw, uint64_t address);
struct data_symbol *symbols_add_variable(struct symbols *symbols, const char *name,
					 uint64_t address);

void symbols_finish(struct symbols *symbols);

static inline struct symbol *symbols_get(const struct symbols *symbols, size_t index)
{
	return &g_array_index(symbols->functions, struct symbol, index);
}

/* The first of those listed under the name. */
struct symbol *symbols_named(const struct symbols *symbols, const char *name);

/* The name under which a symbol of this raw name would be listed, as a new string. */
char *symbols_listed_name(const char *raw);

/* The function that holds the address, or NULL; then its aliases, one by one. */
struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);
struct symbol *symbols_first_alias(const struct symbols *symbols, struct symbol *symbol);
struct symbol *symbols_next_alias(const struct symbols *symbols, const struct symbol *symbol);

/* NULL also for a name that variables at several addresses have. */
const struct data_symbol *symbols_variable(const struct symbols *symbols, const char *name);
