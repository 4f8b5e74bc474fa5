/*
 * One word of `args`, parsed: a base, a list of accessors that lead on from it, and a :TYPE. The
 * operands of a cast or an operator, an index and a length are nodes of the same kind. No name is
 * looked up, because one word may be bound at many sites, each with variables of its own.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/formula.h"
#include "resolver/plan/point.h"
#include "resolver/value/args/cast.h"
#include "resolver/value/args/operator.h"
#include "resolver/value/args/type_name.h"

#include <stdint.h>

#define OUT_PREFIX "out."
#define OUT_NEEDS_CALL "out. reads a value when a function returns; use the point `call`"

#define ARGS_MAX_NAME 64
#define ARGS_MAX_ARGUMENT 32 /* the N of argN */

/* What a word starts from. */
enum base_kind {
	BASE_PARAMS,
	BASE_VARS,
	BASE_VARIABLE, /* `base`; also `ret` and `arg1` */
	BASE_NUMBER,   /* `number`, written as `literal` says */
	BASE_CAST,     /* (type)left */
	BASE_UNARY,    /* op left */
	BASE_BINARY,   /* left op right */

	/* The rest are the kernel's raw forms. */
	BASE_REGISTER,	  /* %base */
	BASE_SYMBOL,	  /* @base+number */
	BASE_ADDRESS,	  /* @number */
	BASE_FILE_OFFSET, /* @+number */
	BASE_IMMEDIATE,	  /* \number */
	BASE_ARGUMENT,	  /* $argN */
	BASE_STACK_SLOT,  /* $stackN */
	BASE_STACK,
	BASE_RETVAL,
	BASE_COMM,
	BASE_TASK, /* $pid and the others of the current task: `fact` */
};

/* What follows `start.`, if that is a built-in field of the start's own hit. */
enum start_built_in {
	START_VALUE, /* it is none */
	START_COMM,
	START_TID,
	START_CPU,
	START_TIME,
	START_STACK,
};

enum accessor_kind {
	ACCESS_MEMBER, /* both `.` and `->`: the type decides */
	ACCESS_INDEX,
	ACCESS_LOAD, /* +number(...) */
	ACCESS_USER_LOAD,
};

struct accessor {
	enum accessor_kind kind;
	char *member;
	int64_t number;
	struct arg_spec *index; /* unless that is just `number` */
};

/* What decides a number's type in C, besides its value. */
struct literal {
	bool is_decimal;
	bool is_unsigned;
	unsigned longs;
};

struct arg_spec {
	char *text;	   /* as typed */
	const char *value; /* the end of that, after `NAME=` and `start.` or `out.` */
	size_t value_end;  /* where in `text` its `:TYPE` or its end is */
	char *name;	   /* of its field */
	bool is_named;
	bool is_hidden;
	bool is_of_start; /* it has `start.` in front of all that the rest describe */
	enum start_built_in built_in;
	bool has_out;	 /* the same of `out.` */
	bool is_out;	 /* it has that, or uses the result of a call together with more */
	char *after_out; /* the name that follows `out.`, if one does */
	enum base_kind kind;
	char *base;
	int64_t number;
	struct literal literal;
	enum c_operator op;
	struct type_name *type;
	struct arg_spec *left, *right;
	bool needs_no_type;	/* it is the operand of a cast or of `&` */
	struct arg_spec *whole; /* the word that this is a node of, or itself */
	GArray *accessors;	/* struct accessor */
	struct cast cast;

	/* A word such as `pid` means the task's where no site has a variable of that name. */
	bool may_mean_task;
	enum hit_fact fact;
	bool names_variable; /* at some site */
	bool is_marked;	     /* at some site its name is taken, so its field's has a `$` */

	bool was_found;	     /* at some site */
	const char *missing; /* a variable in it that some site lacks */
	GError *problem;     /* why not, where there was more to say than "no such variable" */
};

struct arg_spec *arg_spec_new(void);
void arg_spec_free(struct arg_spec *spec);
DEFINE_OWNED(arg_spec, arg_spec_free)

static inline bool arg_spec_is_list(const struct arg_spec *spec)
{
	return spec->kind == BASE_PARAMS || spec->kind == BASE_VARS;
}

static inline const struct accessor *accessor_at(const struct arg_spec *spec, unsigned index)
{
	return &g_array_index(spec->accessors, struct accessor, index);
}

/* Itself and all that are nested in it, from left to right. */
GPtrArray *arg_spec_nodes(const struct arg_spec *spec);
bool arg_spec_any(const struct arg_spec *spec, bool (*holds)(const struct arg_spec *node));

/* The `x` of `(int)x`; otherwise itself. */
const struct arg_spec *arg_spec_uncast(const struct arg_spec *spec);

/* Of one of the task's, without the `$`. */
const char *task_fact_name(enum hit_fact fact);
bool task_fact_find(const char *name, enum hit_fact *fact);

/* Whether it has a cast or an operator, or names a member or an element. */
bool arg_spec_needs_type(const struct arg_spec *spec);

bool arg_spec_ends_in_load(const struct arg_spec *spec);

/* For the kernel, +0(%di):string is the string at that memory, not one that it points to. */
bool arg_spec_names_memory(const struct arg_spec *spec);

/* Whether it starts from the return value, given that the probe has one. */
bool arg_spec_is_result(const struct arg_spec *spec);

/* Whether any of its nodes does. */
bool arg_spec_mentions_result(const struct arg_spec *spec);

/* Keeps only the first problem; takes the error. */
void arg_spec_failed(struct arg_spec *spec, GError *problem);
