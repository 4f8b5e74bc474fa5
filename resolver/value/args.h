/* The `args` language, parsed; and what binding has learnt about it so far. */
#pragma once

#include "resolver/value/bind.h"

#define ARGS_MAX_BYTES 8192
#define ARGS_MAX_ITEMS 100
#define ARGS_MAX_NAME 64
#define ARGS_MAX_ARGUMENT 32 /* the N of argN */

enum root_kind {
	ROOT_PARAMS,
	ROOT_VARS,
	ROOT_VARIABLE, /* `root`; also `ret` and `arg1` */

	/* The rest are the kernel's raw forms. */
	ROOT_REGISTER,	  /* %root */
	ROOT_SYMBOL,	  /* @root+number */
	ROOT_ADDRESS,	  /* @number */
	ROOT_FILE_OFFSET, /* @+number */
	ROOT_IMMEDIATE,	  /* \number */
	ROOT_ARGUMENT,	  /* $argN */
	ROOT_STACK_SLOT,  /* $stackN */
	ROOT_STACK,
	ROOT_RETVAL,
	ROOT_COMM,
};

enum step_kind {
	STEP_MEMBER, /* both `.` and `->`: the type decides */
	STEP_INDEX,
	STEP_LOAD, /* +number(...) */
	STEP_USER_LOAD,
};

struct step {
	enum step_kind kind;
	char *member;
	int64_t number;
};

enum cast_kind {
	CAST_NONE,
	CAST_UNSIGNED,
	CAST_SIGNED,
	CAST_HEX,
	CAST_BITS,
	CAST_SYMBOL,
	CAST_STRING,
	CAST_USER_STRING,
};

struct cast {
	enum cast_kind kind;
	unsigned size;	/* 0 keeps the value's own */
	unsigned count; /* of an array, or 0 */
	unsigned bit_size, bit_offset;
};

struct item {
	char *text; /* as typed */
	char *name; /* of its field */
	bool is_named;
	enum root_kind kind;
	char *root;
	int64_t number;
	GArray *steps; /* struct step */
	struct cast cast;

	bool was_found;	 /* at some site */
	GError *problem; /* why not, where there was more to say than "no such variable" */
};

struct args {
	GPtrArray *items; /* struct item; none for the default fields */

	bool saw_types;
	const char *dwarf_problem; /* of the first site that had one */
	bool saw_call;
	bool saw_void;
	GPtrArray *names; /* char: some of the variables that sites did have */
	char *defaults;	  /* the default fields, as text that means the same at all sites so far */
	GHashTable *functions; /* struct btf -> name -> id, so that a glob searches each once */
	unsigned function_searches;
};

/* Refuses one word of `args` that is not well formed. */
struct item *item_parse(const char *text, unsigned position, GError **error);
void item_free(struct item *item);
DEFINE_OWNED(item, item_free)

static inline bool item_is_list(const struct item *item)
{
	return item->kind == ROOT_PARAMS || item->kind == ROOT_VARS;
}

bool name_is_built_in(const char *name);

/* A variable's name as a field's: in printable ASCII, and with `_` after a built-in's. */
char *field_name(const char *variable);

/* Whether `word` is how a user would ask for this variable: by its own name or its field's. */
bool word_means(const char *word, const char *variable);

/* Records what one site has, for the refusal of a name that none has and for `plan->args`. */
void args_saw_name(struct args *args, const char *variable);
void args_saw_defaults(struct args *args, const GPtrArray *variables, const char *otherwise);

/* Keeps an item's first problem; takes the error. */
void item_failed(struct item *item, GError *problem);
