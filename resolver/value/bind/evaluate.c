/*
 * From a word of `args` to a value, at one site: finds the operands, which compute.c puts together.
 *
 * A name may be a local or a parameter, `ret`, argN or a global. A raw form such as %di or @jiffies
 * gives a value without a type. What cannot work at this kind of site, such as a parameter on
 * return, is refused with what to do instead.
 */
#include "resolver/value/bind/evaluate.h"

#include "arch/common/operand.h"
#include "resolver/value/abi/convention.h"
#include "resolver/value/bind/compute.h"
#include "resolver/value/scope/globals.h"

#include <string.h>

const char *result_name(const struct variable_scope *scope, unsigned index)
{
	const char *name = variable_at(scope->results, index)->name;

	return name && g_ascii_isalpha(*name) ? name
					      : arena_printf(scope->frame.arena, "%u", index);
}

static bool refuse_parameter(GError **error)
{
	return refuse(error, EINVAL,
		      "parameters are gone when a function returns; use the point `call`, which "
		      "records them on entry");
}

static bool refuse_result(GError **error)
{
	return refuse(error, EINVAL,
		      "there is no return value yet; use the point `return` or `call`");
}

static const char *first_member(const struct arg_spec *spec)
{
	return spec->accessors->len ? accessor_at(spec, 0)->member : NULL;
}

/* Sets `*used` if the first accessor chose among several results. */
static bool find_result(struct variable_scope *scope, const struct arg_spec *spec,
			struct value *value, unsigned *used, GError **error)
{
	const char *wanted = first_member(spec);
	g_autoptr(GString) names = g_string_new(NULL);

	if (!scope->results->len)
		return refuse(error, EINVAL, "the function returns nothing; drop `ret`");
	for (unsigned i = 0; i < scope->results->len; i++) {
		*used = scope->results->len > 1;
		if (!*used || g_strcmp0(wanted, result_name(scope, i)) == 0) {
			*value = variable_at(scope->results, i)->value;
			if (scope->frame.context->in_kernel &&
			    type_resolve(value->type).kind == TYPE_POINTER)
				value->maybe_error = location_read(value->location, 0, 64);
			return true;
		}
		g_string_append_printf(names, " ret.%s", result_name(scope, i));
	}
	return refuse(error, EINVAL, "the function has several results; choose among:%s",
		      names->str);
}

static bool find_argument(struct variable_scope *scope, unsigned number, struct value *value,
			  GError **error)
{
	const struct pc_context *context = scope->frame.context;

	if (pc_is_returning(context))
		return refuse_parameter(error);
	if (context->operands)
		return refuse(error, EINVAL,
			      "the marker has %u arguments; write them as arg1, arg2...",
			      scope->parameters->len);
	if (!scope->frame.at_entry)
		return refuse(error, EINVAL,
			      "the calling convention holds only at an out-of-line entry; name the "
			      "variable or a register");
	*value = value_raw(context, convention_argument(scope, number));
	return true;
}

/* Go's globals are named PACKAGE.NAME, which reads like a member. */
static bool find_global(struct variable_scope *scope, const struct arg_spec *spec,
			struct value *value, unsigned *used, GError **error)
{
	const char *member = first_member(spec);

	if (scope->frame.context->is_go && member &&
	    global_find(scope, arena_printf(scope->frame.arena, "%s.%s", spec->base, member),
			value))
		*used = 1;
	else if (!global_find(scope, spec->base, value))
		return false;
	if (value->is_raw && !spec->cast.kind && !spec->needs_no_type)
		return refuse(
			error, ENODATA,
			"there is such a symbol, but its type is not known; give one, as in %s:u64",
			spec->base);
	return true;
}

static bool find_variable(struct variable_scope *scope, const struct arg_spec *spec,
			  struct value *value, unsigned *used, GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct variable *variable = scope_find(scope, spec->base);
	int number = numbered_register(spec->base, "arg", ARGS_MAX_ARGUMENT + 1);

	if (pc_is_returning(context) && arg_spec_is_result(spec))
		return find_result(scope, spec, value, used, error);
	if (variable && pc_is_returning(context))
		return refuse_parameter(error);
	if (variable) {
		*value = variable->value;
		return true;
	}
	if (number > 0)
		return find_argument(scope, number, value, error);
	if (arg_spec_is_result(spec))
		return refuse_result(error);
	return find_global(scope, spec, value, used, error);
}

static bool find_register(const struct variable_scope *scope, const char *name,
			  struct location *location, GError **error)
{
	const struct arch *arch = scope->frame.context->arch;
	int number = arch_any_register(arch, name);
	g_autoptr(GString) names = g_string_new(NULL);

	/* A part of a register is not the register; a cast says which bits are wanted. */
	if (number != NO_REGISTER && !(strlen(name) == 2 && name[1] == 'h')) {
		*location = location_of_term(
			number == arch->stack_pointer
				? frame_register(&scope->frame, arch->stack_pointer)
				: term_register(scope->frame.arena, number));
		return true;
	}
	for (unsigned i = 0; i < arch->register_count; i++)
		if (arch->registers[i])
			g_string_append_printf(names, " %%%s", arch->registers[i]);
	return refuse(error, EINVAL, "%s has no register %%%s that a probe can read; it has:%s",
		      arch->name, name, names->str);
}

static const struct term *raw_address(struct variable_scope *scope, const struct arg_spec *spec,
				      GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct term *address;

	switch (spec->kind) {
	case BASE_SYMBOL:
		address = global_address(scope, spec->base);
		if (address)
			return term_add(address, spec->number);
		refuse(error, EINVAL, "no variable has the symbol `%s`; check its spelling",
		       spec->base);
		return NULL;
	case BASE_FILE_OFFSET:
		if (!context->in_kernel)
			return term_static(scope->frame.arena,
					   spec->number - context->file_offset + context->address);
		refuse(error, EINVAL, "the kernel has no file offsets; use @SYMBOL or @ADDRESS");
		return NULL;
	case BASE_STACK_SLOT:
		return term_add(frame_register(&scope->frame, context->arch->stack_pointer),
				spec->number * context->arch->word_size);
	default:
		return term_constant(scope->frame.arena, spec->number);
	}
}

static bool find_raw(struct variable_scope *scope, const struct arg_spec *spec, struct value *value,
		     GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct term *address;
	struct location location = {0};

	switch (spec->kind) {
	case BASE_ARGUMENT:
		return find_argument(scope, spec->number, value, error);
	case BASE_REGISTER:
		if (!find_register(scope, spec->base, &location, error))
			return false;
		break;
	case BASE_RETVAL:
		if (!pc_is_returning(context))
			return refuse_result(error);
		location = convention_result(scope);
		break;
	case BASE_STACK:
		location = location_of_term(
			frame_register(&scope->frame, context->arch->stack_pointer));
		break;
	default:
		address = raw_address(scope, spec, error);
		if (!address)
			return false;
		location = location_in_memory(address, false);
	}
	*value = value_raw(context, location);
	return true;
}

/*
 * A setting that takes a field's name does not mean a global that happens to have it. Nor does
 * `args` mean one in some other file of the kernel, where initramfs.c has a `uid` and a `gid`.
 */
static bool names_task(struct variable_scope *scope, const struct arg_spec *spec)
{
	struct value global;

	if (scope_find(scope, spec->base))
		return false;
	return spec->whole->is_hidden ||
	       !(scope->frame.context->in_kernel ? global_is_in_unit(scope, spec->base)
						 : global_find(scope, spec->base, &global));
}

bool arg_spec_means_task(struct variable_scope *scope, const struct arg_spec *spec)
{
	return spec->may_mean_task && (spec->kind != BASE_VARIABLE || names_task(scope, spec));
}

bool scope_find_operand(struct variable_scope *scope, const struct arg_spec *spec,
			struct value *value, unsigned *used, GError **error)
{
	enum hit_fact fact;

	if (spec->kind != BASE_VARIABLE)
		return find_raw(scope, spec, value, error);
	if (task_fact_find(spec->base, &fact) && names_task(scope, spec))
		return refuse(
			error, EINVAL,
			"there is no variable `%s`; among other values, write the task's as $%s",
			spec->base, task_fact_name(fact));
	return find_variable(scope, spec, value, used, error);
}

static bool find_operand(const struct operands *operands, const struct arg_spec *spec,
			 struct value *value, unsigned *used, GError **error)
{
	return scope_find_operand(operands->data, spec, value, used, error);
}

bool arg_spec_evaluate(struct variable_scope *scope, const struct arg_spec *spec,
		       struct value *value, GError **error)
{
	struct operands operands = {.context = scope->frame.context,
				    .arena = scope->frame.arena,
				    .scope = scope,
				    .find = find_operand,
				    .data = scope};

	return value_compute(&operands, spec, value, error);
}
