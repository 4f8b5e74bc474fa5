/*
 * A system call enters the kernel through a wrapper such as __x64_sys_write, whose one parameter is
 * a pointer to the saved user registers. Whoever probes it wants `fd`, `buf` and `count`.
 *
 * Those are the parameters of __do_sys_write, which is inlined. Their names and types are taken
 * from its DWARF, or else from the `format` file of the call's tracepoint, and their values are
 * read from the saved registers.
 */
#include "resolver/value/abi/syscall.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/abi/convention.h"
#include "resolver/value/scope/dwarf_scope.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/tracepoint_format.h"

#include <dwarf.h>
#include <string.h>

static bool takes_registers(const struct variable_scope *scope)
{
	if (scope->parameters->len != 1)
		return false;

	struct type type = type_resolve(variable_at(scope->parameters, 0)->value.type);
	return type.kind == TYPE_POINTER &&
	       g_strcmp0(type_resolve(type_next(&type)).name, "pt_regs") == 0;
}

static bool add_from_dwarf(struct variable_scope *scope, const char *body)
{
	Dwarf_Die child;
	Dwarf_Die *function = scope->frame.context->function;
	Dwarf_Die unit;

	if (!function || !dwarf_diecu(function, &unit, NULL, NULL))
		return false;
	for_each_child (&child, &unit) {
		if (dwarf_tag(&child) != DW_TAG_subprogram ||
		    g_strcmp0(dwarf_diename(&child), body) != 0)
			continue;
		dwarf_scope_add_parameters(scope, &child);
		if (takes_registers(scope)) /* a call without parameters is its own wrapper */
			g_array_set_size(scope->parameters, 0);
		return true;
	}
	return false;
}

static struct type const_char(const struct type *pointer G_GNUC_UNUSED)
{
	return (struct type){.kind = TYPE_INTEGER, .name = "char", .size = 1, .is_const = true};
}

static struct type pointer_from_text(const struct pc_context *context, const char *text)
{
	static const struct type_ops to_const_char = {.next = const_char};
	struct type pointer = type_word(context->arch->word_size);

	if (strcmp(text, "const char *") == 0)
		pointer.ops = &to_const_char;
	return pointer;
}

static struct type type_from_text(const struct pc_context *context, const char *text)
{
	struct type type;

	if (strchr(text, '*'))
		return pointer_from_text(context, text);
	if (g_str_has_prefix(text, "const "))
		text += strlen("const ");
	if (tracepoint_format_integer(text, context->arch->word_size, &type))
		return type;
	if (context->btf &&
	    (g_str_has_prefix(text, "enum ") ? btf_type_find(context, DW_TAG_enumeration_type,
							     text + strlen("enum "), &type)
					     : btf_type_find(context, DW_TAG_typedef, text, &type)))
		return type;
	return type_word(context->arch->word_size);
}

static void add_field(struct variable_scope *scope, const struct tep_format_field *field)
{
	struct type type = type_from_text(scope->frame.context, field->type);

	if (!type.name)
		type.name = arena_printf(scope->frame.arena, "%s", field->type);
	scope_add(scope, scope->parameters, arena_printf(scope->frame.arena, "%s", field->name),
		  type);
}

static bool add_from_tracepoint(struct variable_scope *scope, const char *call)
{
	const struct pc_context *context = scope->frame.context;
	g_autofree char *path = g_strdup_printf("%s/events/syscalls/sys_enter_%s/format",
						context->tracefs ?: "", call);
	g_autofree char *text = NULL;
	struct tep_format_field *field;

	if (!context->tracefs || strchr(call, '/') || !g_file_get_contents(path, &text, NULL, NULL))
		return false;

	owned(tep_handle) handle = tracepoint_format_parse(text, &field);
	if (!handle)
		return false;

	/* Newer kernels end the event with copies of the text that some parameters point to. */
	for (; field; field = field->next)
		if (strcmp(field->name, "__syscall_nr") != 0 &&
		    !(field->flags & TEP_FIELD_IS_ARRAY))
			add_field(scope, field);
	return true;
}

/* Without types: a kernel that has no wrappers makes sys_NAME an alias of __se_sys_NAME. */
static bool is_wrapper(const struct variable_scope *scope, const char *call)
{
	const struct pc_context *context = scope->frame.context;

	if (scope->has_types)
		return takes_registers(scope);

	g_autofree char *plain = g_strconcat("__se_sys_", call, NULL);
	g_autofree char *event =
		g_strdup_printf("%s/events/syscalls/sys_enter_%s", context->tracefs ?: "", call);

	return g_file_test(event, G_FILE_TEST_IS_DIR) && context->lookups &&
	       context->lookups->alias && !context->lookups->alias(context, plain);
}

void syscall_scope_fill(struct variable_scope *scope)
{
	const struct pc_context *context = scope->frame.context;
	const struct syscall_wrapper *wrapper = context->arch->syscall_wrappers;

	/* A call without parameters has its body for a wrapper, under either name. */
	if (g_str_has_prefix(context->symbol, "__do_sys_") && takes_registers(scope))
		g_array_set_size(scope->parameters, 0);
	while (wrapper->prefix && !g_str_has_prefix(context->symbol, wrapper->prefix))
		wrapper++;
	if (!wrapper->prefix || context->signature_changed)
		return;

	const char *call = context->symbol + strlen(wrapper->prefix);
	if (wrapper->optional && !is_wrapper(scope, call))
		return;

	bool is_compat = strstr(wrapper->prefix, "compat");
	g_autofree char *body =
		g_strconcat(is_compat ? "__do_compat_sys_" : "__do_sys_", call, NULL);

	scope->wrapper = wrapper;
	g_array_set_size(scope->parameters, 0);
	scope->has_types =
		add_from_dwarf(scope, body) || (!is_compat && add_from_tracepoint(scope, call));
	for (unsigned i = 0; i < scope->parameters->len; i++)
		variable_at(scope->parameters, i)->value.location =
			convention_argument(scope, i + 1);
}
