#include "resolver/site/timer_plan.h"

#include "arch/machines.h"
#include "resolver/site/context/position_context.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"

#define WHAT_IT_READS                                                                              \
	"a timer reads the kernel's globals, registers such as %%%s and task fields such as $pid"

/* The usual refusals speak of a function's variables and of its other points. */
static void explain(struct arg_spec *spec, const struct pc_context *context)
{
	bool has_types = context->module;

	if (arg_spec_is_result(spec)) {
		g_clear_error(&spec->problem);
		refuse(&spec->problem, EINVAL, "there is no return value; " WHAT_IT_READS,
		       context->arch->program_counter);
	} else if (spec->kind == BASE_VARIABLE && !spec->problem && !context->dwarf_problem) {
		refuse(&spec->problem, has_types ? EINVAL : ENODATA,
		       "the kernel has no global `%s`%s; " WHAT_IT_READS
		       ". For a variable of a program or a module, probe one of its functions",
		       spec->base, has_types ? "" : " that is known without its debug file",
		       context->arch->program_counter);
	}
}

struct plan *timer_plan(const struct resolver_options *options, struct image *kernel,
			const char *name, const struct wanted_fields *wanted, GError **error)
{
	owned(args) args = args_parse(wanted, error);
	owned(plan) plan = plan_new(PLAN_TIMER);
	struct site *site = site_new();
	struct pc_context context = {
		.arch = arch_running(), .limits = options->limits, .in_kernel = true};

	if (kernel)
		timer_context(kernel, &context);
	context.pc_kind = PC_OFFSET;
	plan->arch = context.arch;
	plan->source = kernel ? image_source(kernel) : g_strdup("none needed");
	site->function = g_strdup(name);
	site->description = g_strconcat("timer/", name, NULL);
	g_ptr_array_add(plan->sites, site);
	if (!args || !bind_site(site, &context, args, error))
		return NULL;
	for (unsigned i = 0; i < args->specs->len; i++) {
		struct arg_spec *spec = args->specs->pdata[i];

		if (!spec->was_found)
			explain(spec, &context);
	}
	return bind_finish(plan, args, error) ? g_steal_pointer(&plan) : NULL;
}
