#include "fs/engine/misses/fault_sources.h"

struct faulting_function {
	unsigned sources;
	uint64_t epoch;
};

struct fault_sources {
	GPtrArray *functions; /* struct faulting_function */
};

static GMutex lock;
static GHashTable *by_symbol; /* struct faulting_function, for each that has had a source */

static bool loads(const struct formula *formula)
{
	return formula_has_step(formula, FORMULA_LOAD) ||
	       formula_has_step(formula, FORMULA_USER_LOAD);
}

/* Its other formulas read only the thread's stack. */
static bool can_fault(const struct site *site)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (field->address || loads(field->number))
			return true;
	}
	return loads(site->condition);
}

static struct faulting_function *function_of(const struct site *site)
{
	g_autofree char *symbol = site_symbol(site);

	return by_symbol ? g_hash_table_lookup(by_symbol, symbol) : NULL;
}

static struct faulting_function *add_source(const struct site *site)
{
	struct faulting_function *function = function_of(site);

	if (!by_symbol)
		by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
	if (!function) {
		function = g_new(struct faulting_function, 1);
		*function = (struct faulting_function){.epoch = FIRST_EPOCH};
		g_hash_table_insert(by_symbol, site_symbol(site), function);
	}
	function->sources++;
	function->epoch++;
	return function;
}

/* Nothing shows that change but to provoke a fault, and bpf_get_func_ip came one release later. */
struct fault_sources *fault_sources_add(const struct dynamic_events *dynamic_events,
					bool walks_user_stack)
{
	if (dynamic_events->engine->features.has_function_address)
		return NULL;

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	const GPtrArray *sites = dynamic_events->plan->sites;
	struct fault_sources *sources = g_new(struct fault_sources, 1);

	sources->functions = g_ptr_array_new();
	for (unsigned i = 0; i < sites->len; i++)
		if (walks_user_stack || can_fault(sites->pdata[i]))
			g_ptr_array_add(sources->functions, add_source(sites->pdata[i]));
	return sources;
}

void fault_sources_remove(struct fault_sources *sources)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	for (unsigned i = 0; i < sources->functions->len; i++)
		((struct faulting_function *)sources->functions->pdata[i])->sources--;
	g_ptr_array_unref(sources->functions);
	g_free(sources);
}

uint64_t fault_sources_epoch(const struct site *site)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	const struct faulting_function *function = function_of(site);

	if (!function)
		return FIRST_EPOCH;
	return function->sources ? 0 : function->epoch;
}
