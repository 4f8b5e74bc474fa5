#include "resolver/target/tracepoint.h"

#include "arch/machines.h"
#include "resolver/common/file.h"
#include "resolver/common/name_list.h"
#include "resolver/common/nearest.h"
#include "resolver/site/context/tracepoint_kernel.h"
#include "resolver/symbol/image.h"
#include "resolver/target/info_text.h"
#include "resolver/target/target.h"
#include "resolver/value/bind/bind_plan.h"
#include "resolver/value/tracepoint/bind_tracepoint.h"

#include <fnmatch.h>
#include <string.h>

#define LARGEST_FILE (16 << 20)

static bool is_control_file(const char *name)
{
	return !strcmp(name, "enable") || !strcmp(name, "filter") ||
	       g_str_has_prefix(name, "header_");
}

/* Probes, ours and other tools', appear among the events too: "p:GROUP/EVENT ...". */
static GHashTable *dynamic_systems(const struct resolver_options *options)
{
	g_autofree char *path = g_strconcat(options->tracefs ?: "", "/dynamic_events", NULL);
	g_autofree char *text = file_read(path, LARGEST_FILE, NULL);
	GHashTable *systems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));)
		if (strsep(&line, ":") && line)
			g_hash_table_add(systems, g_strndup(line, strcspn(line, "/")));
	return systems;
}

static GPtrArray *list_folder(const struct resolver_options *options, const char *system,
			      GHashTable *hidden)
{
	g_autofree char *path = g_strconcat(options->tracefs ?: "", "/events/", system, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (!is_control_file(name) && !(hidden && g_hash_table_contains(hidden, name)))
			g_ptr_array_add(names, g_strdup(name));
	return names_sorted(names);
}

GPtrArray *tracepoint_systems(const struct resolver_options *options)
{
	g_autoptr(GHashTable) hidden = dynamic_systems(options);

	/* It describes the tracer's own records, which cannot be enabled. */
	g_hash_table_add(hidden, g_strdup("ftrace"));
	return list_folder(options, "", hidden);
}

static GPtrArray *list(struct target *target, GError **error G_GNUC_UNUSED)
{
	return list_folder(target->options, target->name, NULL);
}

static char *format_path(const struct target *target, const char *event)
{
	return g_strdup_printf("%s/events/%s/%s/format", target->options->tracefs, target->name,
			       event);
}

static GPtrArray *select_events(struct target *target, const char *name, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *path = format_path(target, name);

	if (!strpbrk(name, "./") && access(path, F_OK) == 0) {
		g_ptr_array_add(found, g_strdup(name));
		return g_steal_pointer(&found);
	}

	g_autoptr(GPtrArray) all = list(target, NULL);
	struct nearest nearest;

	nearest_begin(&nearest, name);
	for (size_t i = 0; i < all->len; i++) {
		if (fnmatch(name, all->pdata[i], 0) == 0)
			g_ptr_array_add(found, g_strdup(all->pdata[i]));
		nearest_offer(&nearest, all->pdata[i]);
	}
	if (found->len)
		return g_steal_pointer(&found);

	g_autofree char *names = nearest_end(&nearest);
	refuse(error, ENOENT, "no tracepoint %s in %s; %s%s", name, target->name,
	       names ? "the nearest are " : "list the folder to see what there is", names ?: "");
	return NULL;
}

static bool lookup(struct target *target, const char *name, GError **error)
{
	g_autoptr(GPtrArray) events = select_events(target, name, error);

	return events;
}

static char *read_format(const struct target *target, const char *event, GError **error)
{
	g_autofree char *path = format_path(target, event);
	char *format = file_read(path, LARGEST_FILE, NULL);

	if (!format)
		refuse(error, ENOENT, "the tracepoint %s has gone; load its module again", event);
	return format;
}

static void add_fields(GString *info, char *format)
{
	for (char *line; (line = next_line(&format));) {
		const char *field =
			g_str_has_prefix(line, "\tfield:") ? strchr(line, ':') + 1 : NULL;

		if (field && !strstr(field, " common_"))
			info_text_row(info, "field", "%.*s", (int)strcspn(field, ";"), field);
	}
}

static char *info(struct target *target, const char *name, GError **error)
{
	g_autoptr(GPtrArray) events = select_events(target, name, error);

	if (!events)
		return NULL;

	GString *info = g_string_new(NULL);
	for (size_t i = 0; i < events->len; i++) {
		g_autofree char *format = read_format(target, events->pdata[i], NULL);

		info_text_row(info, "tracepoint", "%s/%s", target->name, (char *)events->pdata[i]);
		add_fields(info, format);
	}
	info_text_row(info, "source", "tracefs");
	info_text_row(info, "entry", "yes; it is a tracepoint's only point");
	return g_string_free(info, FALSE);
}

static char *lines(struct target *target, const char *name, GError **error)
{
	return lookup(target, name, error) ? g_strdup("") : NULL;
}

static struct site *event_site(const struct target *target, const char *event, unsigned index)
{
	struct site *site = site_new();

	site->function = g_strdup(event);
	site->system = g_strdup(target->name);
	site->event = g_strdup(event);
	site->description = g_strconcat(site->system, "/", site->event, NULL);
	site->copy = index;
	return site;
}

static struct plan *bind_events(struct target *target, const GPtrArray *events,
				struct tracepoint_binder *binder,
				const struct wanted_fields *wanted, GError **error)
{
	owned(args) args = args_parse(wanted, error);
	owned(plan) plan = plan_new(PLAN_TRACEPOINT);
	g_autoptr(GPtrArray) formats = g_ptr_array_new_with_free_func(g_free);

	plan->arch = arch_running();
	plan->source = g_strdup("tracefs");
	for (size_t i = 0; args && i < events->len; i++) {
		char *format = read_format(target, events->pdata[i], error);

		if (!format)
			return NULL;
		g_ptr_array_add(formats, format);
		g_ptr_array_add(plan->sites, event_site(target, events->pdata[i], i));
	}
	return args &&
			       bind_tracepoints(binder, plan, (const char *const *)formats->pdata,
						args, error) &&
			       bind_finish(plan, args, error)
		       ? g_steal_pointer(&plan)
		       : NULL;
}

struct plan *tracepoint_plan(GPtrArray *images, const char *path,
			     const struct wanted_fields *wanted, GError **error)
{
	g_autofree char *system = g_strndup(path, strcspn(path, "/"));
	struct target target = {.options = ((struct image *)images->pdata[0])->options,
				.name = system};
	const char *name = path + strlen(system);
	g_autoptr(GPtrArray) events = select_events(&target, name + (*name == '/'), error);

	if (!events)
		return NULL;

	owned(tracepoint_kernel) kernel = tracepoint_kernel_new(images, events->pdata[0]);
	return bind_events(&target, events, tracepoint_kernel_binder(kernel), wanted, error);
}

/* Most words need only the format, so the kernel's parser is asked only if one needs more. */
static struct plan *bind_fields(struct target *target, const char *name, const GPtrArray *events,
				const struct wanted_fields *wanted, GError **error)
{
	struct tracepoint_binder binder = tracepoint_binder(target->options->limits);
	owned(plan) plain = bind_events(target, events, &binder, wanted, error);

	if (!binder.wants_kernel)
		return g_steal_pointer(&plain);
	g_clear_error(error);

	owned(target) kernel = target->options->kernel_target(target->options, error);
	g_autofree char *path = g_strconcat(target->name, "/", name, NULL);
	const struct point point = {.kind = POINT_TRACEPOINT};
	return kernel ? kernel->ops->plan(kernel, path, &point, wanted, error) : NULL;
}

static struct plan *plan(struct target *target, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	g_autoptr(GPtrArray) events = select_events(target, name, error);

	if (!events ||
	    !check_only_entry(target->options, name, "tracepoint", point, events->len, error))
		return NULL;

	owned(plan) plan = bind_fields(target, name, events, wanted, error);
	return plan && (!plan_shows_symbols(plan) || target_prepare_names(target, error))
		       ? g_steal_pointer(&plan)
		       : NULL;
}

const struct target_ops tracepoint_ops = {
	.list = list,
	.lookup = lookup,
	.info = info,
	.lines = lines,
	.plan = plan,
	.address_table = kernel_address_table,
};
