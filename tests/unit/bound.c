#include "tests/unit/bound.h"

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/limits.h"
#include "resolver/plan/term.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"
#include "resolver/value/tracepoint/bind_tracepoint.h"
#include "tests/unit/sample.h"

#include <check.h>
#include <inttypes.h>

static bool bind_within_limits(struct plan *plan, struct pc_context context, struct args *args,
			       GError **error)
{
	struct site *site = plan->sites->pdata[0];

	plan->kind = context.in_kernel ? PLAN_KERNEL : PLAN_PROGRAM;
	plan->arch = context.arch;
	site->symbol = context.in_kernel ? g_strdup(context.symbol) : NULL;
	site->address = context.address;
	site->file_offset = context.file_offset;
	site->on_return = context.pc_kind == PC_RETURNED;
	context.limits = &bpf_limits;
	return bind_site(site, &context, args, error);
}

struct plan *bound_plan(const struct pc_context *context, enum site_role role, const char *format,
			const char *args, GError **error)
{
	owned(args) parsed = args_parse(&(struct wanted_fields){.args = args}, error);
	owned(plan) plan = plan_new(PLAN_TRACEPOINT);
	struct site *site = site_new();
	struct tracepoint_binder binder = tracepoint_binder(&bpf_limits);

	plan->arch = arch_running();
	site->role = role;
	site->description = g_strdup("the site");
	g_ptr_array_add(plan->sites, site);
	if (!parsed ||
	    !(format ? bind_tracepoints(&binder, plan, &format, parsed, error)
		     : bind_within_limits(plan, *context, parsed, error)) ||
	    !bind_finish(plan, parsed, error))
		return NULL;
	return g_steal_pointer(&plan);
}

static bool write_source(GString *text, const struct plan *plan, const struct term *term);

/* False, with some text left behind, if no raw value says the same. */
static bool write_memory(GString *text, const struct plan *plan, const struct term *address,
			 bool in_user_memory)
{
	int64_t offset;
	const struct term *base = term_base(address, &offset);

	if (base->kind == TERM_FIELD) {
		g_string_append(text, base->text);
	} else if (base->kind == TERM_COMM) {
		g_string_append(text, "$comm");
	} else if (base->kind == TERM_CONSTANT) {
		g_string_append_printf(text, "@0x%" PRIx64, base->number);
	} else if (base->kind == TERM_STATIC) {
		g_string_append_printf(text, "@+%" PRIu64, base->number);
	} else if (base->kind == TERM_SYMBOL) {
		g_string_append_printf(text, offset ? "@%s%+" PRId64 : "@%s", base->text, offset);
	} else {
		g_string_append_printf(text, "%c%s%" PRId64 "(", offset < 0 ? '-' : '+',
				       in_user_memory ? "u" : "", ABS(offset));
		return write_source(text, plan, base) && g_string_append_c(text, ')');
	}
	return true;
}

static bool write_source(GString *text, const struct plan *plan, const struct term *term)
{
	if (term->kind == TERM_LOAD)
		return write_memory(text, plan, term->left, term->in_user_memory);
	if (term->kind == TERM_REGISTER)
		g_string_append_printf(text, "%%%s", arch_register_name(plan->arch, term->number));
	return term->kind == TERM_REGISTER;
}

static bool write_number(GString *text, const struct plan *plan, const struct term *term)
{
	unsigned bits = term_extension(term);
	const struct term *source = bits ? term->left : term;
	unsigned whole = source->kind == TERM_LOAD ? 8 * source->number : 64;

	if (bits % 8 || bits > whole || !write_source(text, plan, source))
		return false;
	g_string_append_printf(text, ":%c%u",
			       bits && term->operation == OPERATION_EXTEND_SIGNED ? 's' : 'u',
			       bits ?: whole);
	return true;
}

static bool write_contents(GString *text, const struct plan *plan, const struct field *field,
			   const struct term *address)
{
	if (!write_memory(text, plan, address, field->in_user_memory && field->count))
		return false;
	if (field->count)
		g_string_append_printf(text, ":%c%d[%d]", field->is_signed ? 's' : 'u',
				       8 * field->size, field->count);
	else
		g_string_append(text, field->in_user_memory ? ":ustring" : ":string");
	return true;
}

static void write_field(GString *text, const struct plan *plan, const struct field *field)
{
	const struct site *site = plan->sites->pdata[0];
	owned(arena) arena = arena_new();

	g_string_append_printf(text, "%s%s=", text->len ? " " : "", field->name);
	if (field->kind == FIELD_UNKNOWN) {
		g_string_append_c(text, '?');
		return;
	}

	const struct term *term = term_of_formula(arena, field->number ?: field->address, site);
	size_t start = text->len;
	if (!(field->number ? write_number(text, plan, term)
			    : write_contents(text, plan, field, term)))
		g_string_append(g_string_truncate(text, start), "computed");
	for (unsigned i = 0; field->guards && i < field->guards->len; i++) {
		g_string_append(text, " if ");
		write_source(text, plan, term_of_formula(arena, field->guards->pdata[i], site));
	}
}

char *bound_text(const struct pc_context *context, const char *format, const char *args)
{
	g_autoptr(GError) error = NULL;
	owned(plan) plan = bound_plan(context, SITE_HIT, format, args, &error);

	if (!plan)
		return g_strdup_printf("%d: %s", error->code, error->message);

	const struct site *site = plan->sites->pdata[0];
	GString *text = g_string_new(NULL);
	for (unsigned i = 0; i < site->fields->len; i++)
		write_field(text, plan, site->fields->pdata[i]);
	return g_string_free(text, FALSE);
}

void assert_within_limits(const struct plan *plan)
{
	unsigned length = sample_compile(plan);

	if (!length || length > MOST_VALUE_INSTRUCTIONS)
		ck_abort_msg("the values of `%s` take %u instructions", plan->args, length);
}
