/* Asks the kernel, once for a plan, what the names in its formulas stand for. */
#include "fs/engine/compile/value/compilation.h"

#include "fs/engine/common/kernel_symbols.h"
#include "fs/engine/common/tracefs.h"
#include "fs/engine/task/thread_pointer.h"
#include "fs/record/values.h"
#include "resolver/value/type/tracepoint_format.h"

bool site_needs_address(const struct plan *plan, const struct site *site)
{
	if (plan->kind != PLAN_PROGRAM)
		return false;
	for (unsigned i = 0; i < site->fields->len; i++)
		if (((const struct field *)site->fields->pdata[i])->kind == FIELD_SYMBOL)
			return true;

	g_autoptr(GPtrArray) formulas = site_formulas(site);
	for (unsigned i = 0; i < formulas->len; i++)
		if (formula_has_step(formulas->pdata[i], FORMULA_STATIC))
			return true;
	return false;
}

static char *in_module(const struct site *site, const char *name)
{
	return site->module ? g_strconcat(site->module, ":", name, NULL) : g_strdup(name);
}

uint64_t compilation_symbol(const struct compilation *compilation, const struct site *site,
			    const char *name)
{
	g_autofree char *own = in_module(site, name);

	if (!compilation->symbols)
		return 0;
	return GPOINTER_TO_SIZE(g_hash_table_lookup(compilation->symbols, own)
					?: g_hash_table_lookup(compilation->symbols, name));
}

/* Each name once. */
static GPtrArray *symbol_names(const struct plan *plan)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < 2 * site->names->len; j++) {
			const char *plain = site->names->pdata[j / 2];
			g_autofree char *name = j % 2 ? in_module(site, plain) : g_strdup(plain);

			if (g_hash_table_contains(seen, name))
				continue;
			g_hash_table_add(seen, name);
			g_ptr_array_add(names, g_steal_pointer(&name));
		}
	}
	return names;
}

static bool find_symbols(struct compilation *compilation, struct engine *engine, GError **error)
{
	g_autoptr(GPtrArray) names = symbol_names(compilation->plan);
	g_autofree uint64_t *addresses = g_new0(uint64_t, names->len + 1);

	if (!kernel_symbols_find(engine, names, addresses, error))
		return false;
	compilation->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < names->len; i++)
		g_hash_table_insert(compilation->symbols, g_strdup(names->pdata[i]),
				    GSIZE_TO_POINTER(addresses[i]));
	return true;
}

const struct tep_format_field *compilation_field(const struct compilation *compilation,
						 const struct site *site, const char *name)
{
	/* Code that is only measured has no formats. */
	static const struct tep_format_field costliest = {.offset = 1, .size = sizeof(uint64_t)};

	if (!compilation->formats)
		return &costliest;
	return tep_find_field(tep_get_first_event(g_hash_table_lookup(compilation->formats, site)),
			      name);
}

static bool read_format(struct compilation *compilation, const struct tracefs *tracefs,
			struct site *site, GError **error)
{
	g_autofree char *path = g_strdup_printf("events/%s/%s/format", site->system, site->event);
	g_autofree char *text = tracefs_read(tracefs, path, error);
	struct tep_format_field *fields;

	if (!text)
		return false;

	struct tep_handle *format = tracepoint_format_parse(text, &fields);
	if (!format)
		return refuse(error, EOPNOTSUPP,
			      "libtraceevent cannot parse %s; try a newer libtraceevent", path);
	g_hash_table_insert(compilation->formats, site, format);
	return true;
}

/* Whether the site has a name that is none of its tracepoint's fields. */
static bool names_symbol(const struct compilation *compilation, const struct site *site)
{
	for (unsigned i = 0; i < site->names->len; i++)
		if (!compilation_field(compilation, site, site->names->pdata[i]))
			return true;
	return false;
}

static bool check_names(const struct compilation *compilation, const struct site *site,
			GError **error)
{
	for (unsigned i = 0; i < site->names->len; i++) {
		const char *name = site->names->pdata[i];

		if (!compilation_field(compilation, site, name) &&
		    !compilation_symbol(compilation, site, name))
			return refuse(error, EOPNOTSUPP,
				      "the kernel's records of %s lack %s, and it has no such "
				      "symbol; leave it out of args",
				      site->function, name);
	}
	return true;
}

static bool read_formats(struct compilation *compilation, struct engine *engine, GError **error)
{
	const GPtrArray *sites = compilation->plan->sites;

	compilation->formats = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tep_free);
	for (unsigned i = 0; i < sites->len; i++) {
		struct site *site = sites->pdata[i];

		if (!read_format(compilation, engine->tracefs, site, error) ||
		    (!compilation->symbols && names_symbol(compilation, site) &&
		     !find_symbols(compilation, engine, error)) ||
		    !check_names(compilation, site, error))
			return false;
	}
	return true;
}

bool values_fit(const struct plan *plan, unsigned most_value_bytes, GError **error)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		struct record_layout layout;

		record_layout_init(&layout, plan, site);
		record_layout_clear(&layout);
		if (layout.size > most_value_bytes)
			return refuse(error, E2BIG,
				      "the fields of %s take %u bytes, and an event holds %u; ask "
				      "for fewer in args",
				      site->function, layout.size, most_value_bytes);
	}
	return true;
}

static bool find_layouts(struct compilation *compilation, struct engine *engine, GError **error)
{
	return (!plan_uses_fact(compilation->plan, HIT_FACT_PPID) ||
		parent_layout_get(engine, &compilation->parent, error)) &&
	       (!plan_uses_fact(compilation->plan, HIT_FACT_THREAD_POINTER) ||
		thread_pointer_offset_get(engine, &compilation->thread_pointer_offset, error)) &&
	       (!plan_uses_fact(compilation->plan, HIT_FACT_CGROUP) ||
		cgroup_layout_get(engine, &compilation->cgroup, error));
}

struct compilation *compilation_new(struct engine *engine, const struct plan *plan,
				    unsigned most_value_bytes, GError **error)
{
	owned(compilation) compilation = g_new(struct compilation, 1);

	*compilation = (struct compilation){
		.plan = plan,
		.features = &engine->features,
		.is_sleepable =
			plan->kind == PLAN_PROGRAM && engine->features.has_sleepable_uprobes,
		.most_value_bytes = most_value_bytes,
		.clock_offset = engine->clock_offset,
	};
	if (!values_fit(plan, most_value_bytes, error) ||
	    !find_layouts(compilation, engine, error) ||
	    ((plan->kind == PLAN_KERNEL || plan->kind == PLAN_TIMER) &&
	     !find_symbols(compilation, engine, error)) ||
	    (plan->kind == PLAN_TRACEPOINT && !read_formats(compilation, engine, error)))
		return NULL;
	return g_steal_pointer(&compilation);
}

void compilation_free(struct compilation *compilation)
{
	g_clear_pointer(&compilation->symbols, g_hash_table_unref);
	g_clear_pointer(&compilation->formats, g_hash_table_unref);
	g_free(compilation);
}
