/* The variables that a site has, from whichever source describes them best. */
#pragma once

#include "resolver/value/frame.h"
#include "resolver/value/value.h"

struct variable {
	const char *name; /* NULL for a parameter without one */
	struct value value;
	enum location_kind location_kind;
	Dwarf_Die die; /* if it comes from DWARF */
};

struct scope {
	struct frame frame;
	GArray *parameters; /* these three hold struct variable */
	GArray *locals;
	GArray *results; /* none for void; only Go has several */
	bool has_types;
	bool is_variadic;
	bool pops_result; /* the function's return takes a hidden parameter off the stack */
	const struct syscall_wrapper *wrapper;
};

/* `args` only keeps look-ups for the next site, and may be NULL. */
void scope_open(struct scope *scope, const struct pc_context *context, struct args *args);
void scope_close(struct scope *scope);

/* A parameter or a local, or NULL. */
const struct variable *scope_find(const struct scope *scope, const char *word);

/* The sources. Each gives names and types; all but DWARF leave the places to the convention. */
void dwarf_scope_fill(struct scope *scope);
void dwarf_scope_add_parameters(struct scope *scope, Dwarf_Die *function);
bool btf_scope_fill(struct scope *scope, struct args *args);
void marker_scope_fill(struct scope *scope);
void scope_add(struct scope *scope, GArray *variables, const char *name, struct type type);

/* A Go value's place, without the compiler's mistakes about padding. */
struct location go_seat_pieces(struct scope *scope, const struct value *value);

/* Notices a system call's wrapper, and gives it the call's own parameters. */
void syscall_scope_fill(struct scope *scope);

/* Gives parameters their places at the entry, and results theirs on return. */
void convention_apply(struct scope *scope);

/* Applies the site's `declaration` and `thunk`. */
void scope_adapt(struct scope *scope);

/* The `number`th argument from 1, and the result, as words and by the convention alone. */
struct location convention_argument(struct scope *scope, unsigned number);
struct location convention_result(struct scope *scope);

/* Finds a variable outside the function. A symbol without a type gives a raw value. */
bool global_find(struct scope *scope, const char *name, struct value *value);

/* Where a symbol's data is, or NULL if there is no such symbol. */
const struct term *global_address(struct scope *scope, const char *name);
