#include "tests/unit/bound.h"

#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"
#include "resolver/value/bind/bind_tracepoint.h"

#include <check.h>
#include <string.h>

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
	context.limits = &tracefs_limits;
	return bind_site(site, &context, args, error);
}

struct lowered_plan *bound_plan(const struct pc_context *context, enum site_role role,
				const char *format, const char *args, GError **error)
{
	owned(args) parsed = args_parse(args, error);
	owned(plan) plan = plan_new(PLAN_TRACEPOINT);
	struct site *site = site_new();

	plan->arch = arch_running();
	site->role = role;
	site->description = g_strdup("the site");
	g_ptr_array_add(plan->sites, site);
	if (!parsed ||
	    !(format ? bind_tracepoint(site, format, parsed, error)
		     : bind_within_limits(plan, *context, parsed, error)) ||
	    !bind_finish(plan, parsed, error))
		return NULL;

	struct lowered_plan *lowered = lower_plan(plan, error);
	if (!lowered && !format)
		ck_abort_msg("the engine took each field of `%s`, but not the plan", args);
	return lowered;
}

static void write_fetch(GString *text, const struct lowered_site *site, unsigned index)
{
	const struct fetch *fetch = lowered_fetch(site, index);

	g_string_append_printf(text, "%s:", fetch->expression);
	if (fetch_is_string(fetch))
		g_string_append(text, fetch->kind == FETCH_STRING ? "string" : "ustring");
	else
		g_string_append_printf(text, "%c%d", fetch->kind == FETCH_SIGNED ? 's' : 'u',
				       8 * fetch->size);
	if (fetch->count)
		g_string_append_printf(text, "[%d]", fetch->count);
}

static void write_field(GString *text, const struct lowered_site *site, unsigned number)
{
	const struct field *field = site->site->fields->pdata[number];
	const struct lowered_field *lowered = lowered_field(site, number);
	int index = lowered->number ? computation_as_fetch(lowered->number) : (int)lowered->fetch;

	g_string_append_printf(text, "%s%s=", text->len ? " " : "", field->name);
	if (field->kind == FIELD_UNKNOWN || index < 0)
		g_string_append(text, index < 0 ? "computed" : "?");
	else
		write_fetch(text, site, index);
	for (unsigned i = 0; lowered->guards && i < lowered->guards->len; i++) {
		unsigned guard = g_array_index(lowered->guards, unsigned, i);

		g_string_append_printf(text, " if %s", lowered_fetch(site, guard)->expression);
	}
}

char *bound_text(const struct pc_context *context, const char *format, const char *args)
{
	g_autoptr(GError) error = NULL;
	owned(lowered_plan) plan = bound_plan(context, SITE_HIT, format, args, &error);

	if (!plan)
		return g_strdup_printf("%d: %s", error->code, error->message);

	const struct lowered_site *site = plan->sites->pdata[0];
	GString *text = g_string_new(NULL);
	for (unsigned i = 0; i < site->fields->len; i++)
		write_field(text, site, i);
	return g_string_free(text, FALSE);
}

void assert_within_limits(const struct lowered_site *site)
{
	static GRegex *syntax;
	size_t total = 0;

	if (!syntax)
		syntax = g_regex_new(
			"^(%[a-z0-9_]+|@[+]?-?[\\w.]+([+-]\\d+)?|[$]comm|[+-]u?\\d+\\((?1)\\))"
			":(u?string|[us](8|16|32|64)(\\[([1-9]|[1-5]\\d|6[0-4])\\])?)\\z",
			0, 0, NULL);
	for (unsigned i = 0; i < site->fetches->len; i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		write_fetch(text, site, i);
		total += text->len;
		if (text->len > 63 || !g_regex_match(syntax, text->str, 0, NULL))
			ck_abort_msg("the kernel would refuse %s", text->str);
	}
	if (site->fetches->len > SITE_MAX_FETCHES || total > SITE_MAX_FETCH_TEXT)
		ck_abort_msg("%u fetches take %zu bytes", site->fetches->len, total);
}
