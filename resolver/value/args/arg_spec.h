/* One word of `args`, parsed. */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/formula.h"
#include "resolver/plan/point.h"
#include "resolver/value/args/cast.h"

#include <stdint.h>

#define ARGS_MAX_NAME 64
#define ARGS_MAX_ARGUMENT 32 /* the N of argN */

/* What a word starts from. */
enum base_kind {
	BASE_PARAMS,
	BASE_VARS,
	BASE_VARIABLE, /* `base`; also `ret` and `arg1` */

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
};

struct arg_spec {
	char *text;	   /* as typed */
	const char *value; /* the end of that, after `NAME=` and `start.` */
	char *name;	   /* of its field */
	bool is_named;
	bool is_hidden;
	bool is_of_start; /* it has `start.` in front of all that the rest describe */
	enum start_built_in built_in;
	enum base_kind kind;
	char *base;
	int64_t number;
	GArray *accessors; /* struct accessor */
	struct cast cast;

	/* A word such as `pid` means the task's where no site has a variable of that name. */
	bool may_mean_task;
	enum hit_fact fact;
	bool names_variable; /* at some site */
	bool is_marked;	     /* at some site its name is taken, so its field's has a `$` */

	bool was_found;	 /* at some site */
	GError *problem; /* why not, where there was more to say than "no such variable" */
};

/*
 * Refuses a word that is not well formed. `position`, from 1, names a field that has no other.
 * Unless the probe has a start, `start` is a variable like any other.
 */
struct arg_spec *arg_spec_parse(const char *text, unsigned position, bool has_start,
				GError **error);
void arg_spec_free(struct arg_spec *spec);
DEFINE_OWNED(arg_spec, arg_spec_free)

static inline bool arg_spec_is_list(const struct arg_spec *spec)
{
	return spec->kind == BASE_PARAMS || spec->kind == BASE_VARS;
}

/* Of one of the task's, without the `$`. */
const char *task_fact_name(enum hit_fact fact);

/* Whether it names a member or an element. */
bool arg_spec_needs_type(const struct arg_spec *spec);

/* For the kernel, +0(%di):string is the string at that memory, not one that it points to. */
bool arg_spec_names_memory(const struct arg_spec *spec);

/* Whether it starts from the return value, given that the probe has one. */
bool arg_spec_is_result(const struct arg_spec *spec);

/* Keeps only the first problem; takes the error. */
void arg_spec_failed(struct arg_spec *spec, GError *problem);
