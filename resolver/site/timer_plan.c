#include "resolver/site/timer_plan.h"

#include "arch/machines.h"
#include "resolver/site/context/position_context.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/bind/bind_site.h"

/* The usual refusal speaks of a function's variables. */
static void explain_variables(const struct args *args, const struct pc_context *context)
{
	for (unsigned i = 0; i < args->specs->len; i++) {
		struct arg_spec *spec = args->specs->pdata[i];
		bool has_types = context->module;
		GError *problem = NULL;

		if (spec->was_found || spec->kind != BASE_VARIABLE)
			continue;
		refuse(&problem, has_types ? EINVAL : ENODATA,
		       "the kernel has no global `%s`%s; a timer reads those, registers such as "
		       "%%%s "
		       "and task fields such as $pid. For a variable of a program or a module, "
		       "probe one of its functions",
		       spec->base, has_types ? "" : " that is known without its debug file",
		       context->arch->program_counter);
		arg_spec_failed(spec, problem);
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
	explain_variables(args, &context);
	return bind_finish(plan, args, error) ? g_steal_pointer(&plan) : NULL;
}
