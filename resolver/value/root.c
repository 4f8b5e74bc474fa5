#include "resolver/value/root.h"

#include "arch/common/operand.h"

#include <string.h>

bool item_is_result(const struct item *item)
{
	return item->kind == ROOT_RETVAL ||
	       (item->kind == ROOT_VARIABLE && strcmp(item->root, "ret") == 0);
}

const char *result_name(const struct scope *scope, unsigned index)
{
	const char *name = g_array_index(scope->results, struct variable, index).name;

	return name && g_ascii_isalpha(*name) ? name : pool_printf(scope->frame.pool, "%u", index);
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

static const char *first_member(const struct item *item)
{
	return item->steps->len ? g_array_index(item->steps, struct step, 0).member : NULL;
}

/* Sets `*used` if the first step chose among several results. */
static bool find_result(struct scope *scope, const struct item *item, struct value *value,
			unsigned *used, GError **error)
{
	const char *wanted = first_member(item);
	g_autoptr(GString) names = g_string_new(NULL);

	if (!scope->results->len)
		return refuse(error, EINVAL, "the function returns nothing; drop `ret`");
	for (unsigned i = 0; i < scope->results->len; i++) {
		*used = scope->results->len > 1;
		if (!*used || g_strcmp0(wanted, result_name(scope, i)) == 0) {
			*value = g_array_index(scope->results, struct variable, i).value;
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

static bool find_argument(struct scope *scope, unsigned number, struct value *value, GError **error)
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
static bool find_global(struct scope *scope, const struct item *item, struct value *value,
			unsigned *used, GError **error)
{
	const char *member = first_member(item);

	if (scope->frame.context->is_go && member &&
	    global_find(scope, pool_printf(scope->frame.pool, "%s.%s", item->root, member), value))
		*used = 1;
	else if (!global_find(scope, item->root, value))
		return false;
	if (value->is_raw && !item->cast.kind)
		return refuse(
			error, ENODATA,
			"there is such a symbol, but its type is not known; give one, as in %s:u64",
			item->root);
	return true;
}

static bool find_variable(struct scope *scope, const struct item *item, struct value *value,
			  unsigned *used, GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct variable *variable = scope_find(scope, item->root);
	int number = numbered_register(item->root, "arg", ARGS_MAX_ARGUMENT + 1);

	if (pc_is_returning(context) && item_is_result(item))
		return find_result(scope, item, value, used, error);
	if (variable && pc_is_returning(context))
		return refuse_parameter(error);
	if (variable) {
		*value = variable->value;
		return true;
	}
	if (number > 0)
		return find_argument(scope, number, value, error);
	if (item_is_result(item))
		return refuse_result(error);
	return find_global(scope, item, value, used, error);
}

static bool find_register(const struct scope *scope, const char *name, struct location *location,
			  GError **error)
{
	const struct arch *arch = scope->frame.context->arch;
	const char *spelling = arch_register_spelling(arch, name);
	g_autoptr(GString) names = g_string_new(NULL);

	/* A part of a register is not the register; a cast says which bits are wanted. */
	if (spelling && !(strlen(name) == 2 && name[1] == 'h')) {
		*location = location_of_term(
			strcmp(spelling, arch->registers[arch->stack_pointer]) == 0
				? frame_register(&scope->frame, arch->stack_pointer)
				: term_register(scope->frame.pool, spelling));
		return true;
	}
	for (unsigned i = 0; i < arch->register_count; i++)
		if (arch->registers[i])
			g_string_append_printf(names, " %%%s", arch->registers[i]);
	return refuse(error, EINVAL, "%s has no register %%%s that a probe can read; it has:%s",
		      arch->name, name, names->str);
}

static const struct term *raw_address(struct scope *scope, const struct item *item, GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct term *address;

	switch (item->kind) {
	case ROOT_SYMBOL:
		address = global_address(scope, item->root);
		if (address)
			return term_add(address, item->number);
		refuse(error, EINVAL, "no variable has the symbol `%s`; check its spelling",
		       item->root);
		return NULL;
	case ROOT_FILE_OFFSET:
		if (!context->in_kernel)
			return term_static(scope->frame.pool,
					   item->number - context->file_offset + context->address);
		refuse(error, EINVAL, "the kernel has no file offsets; use @SYMBOL or @ADDRESS");
		return NULL;
	case ROOT_STACK_SLOT:
		return term_add(frame_register(&scope->frame, context->arch->stack_pointer),
				item->number * context->arch->word_size);
	default:
		return term_constant(scope->frame.pool, item->number);
	}
}

static bool find_raw(struct scope *scope, const struct item *item, struct value *value,
		     GError **error)
{
	const struct pc_context *context = scope->frame.context;
	const struct term *address;
	struct location location = {0};

	switch (item->kind) {
	case ROOT_ARGUMENT:
		return find_argument(scope, item->number, value, error);
	case ROOT_REGISTER:
		if (!find_register(scope, item->root, &location, error))
			return false;
		break;
	case ROOT_RETVAL:
		if (!pc_is_returning(context))
			return refuse_result(error);
		location = convention_result(scope);
		break;
	case ROOT_STACK:
		location = location_of_term(
			frame_register(&scope->frame, context->arch->stack_pointer));
		break;
	case ROOT_IMMEDIATE:
		location = location_of_term(term_constant(scope->frame.pool, item->number));
		break;
	default:
		address = raw_address(scope, item, error);
		if (!address)
			return false;
		location = location_in_memory(address, false);
	}
	*value = value_raw(context, location);
	return true;
}

/* For the kernel, +0(%di):string is the string at that memory, not one that it points to. */
static bool names_memory(const struct item *item)
{
	bool wants_block = item->cast.count || item->cast.kind == CAST_STRING ||
			   item->cast.kind == CAST_USER_STRING;

	if (!wants_block || item->kind == ROOT_VARIABLE)
		return false;
	return item->steps->len || item->kind == ROOT_SYMBOL || item->kind == ROOT_ADDRESS ||
	       item->kind == ROOT_FILE_OFFSET;
}

bool item_value(struct scope *scope, const struct item *item, struct value *value, GError **error)
{
	unsigned used = 0;

	if (item->kind == ROOT_VARIABLE ? !find_variable(scope, item, value, &used, error)
					: !find_raw(scope, item, value, error))
		return false;
	for (unsigned i = used; i < item->steps->len; i++)
		if (!value_step(value, &g_array_index(item->steps, struct step, i), error))
			return false;
	if (names_memory(item))
		value->type = (struct type){.kind = TYPE_ARRAY};
	return true;
}
