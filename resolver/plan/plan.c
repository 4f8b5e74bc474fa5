/* Makes and frees the parts of a plan, and answers questions about a whole one. */
#include "resolver/plan/plan.h"

static void enumerator_clear(struct enumerator *enumerator)
{
	g_free(enumerator->name);
}

GArray *enumerators_new(void)
{
	GArray *enumerators = g_array_new(FALSE, TRUE, sizeof(struct enumerator));

	g_array_set_clear_func(enumerators, (GDestroyNotify)enumerator_clear);
	return enumerators;
}

void enumerators_add(GArray *enumerators, const char *name, int64_t value, uint64_t mask)
{
	g_array_append_vals(enumerators, &(struct enumerator){g_strdup(name), value, mask}, 1);
}

struct field *field_new(const char *name, enum field_kind kind)
{
	struct field *field = g_new0(struct field, 1);

	field->name = g_strdup(name);
	field->kind = kind;
	return field;
}

GArray *enumerators_copy(const GArray *enumerators)
{
	GArray *copy = enumerators ? enumerators_new() : NULL;

	for (unsigned i = 0; copy && i < enumerators->len; i++) {
		struct enumerator one = g_array_index(enumerators, struct enumerator, i);

		one.name = g_strdup(one.name);
		g_array_append_val(copy, one);
	}
	return copy;
}

struct field *field_copy(const struct field *field)
{
	struct field *copy = g_memdup2(field, sizeof(*field));

	copy->name = g_strdup(field->name);
	copy->number = formula_copy(field->number);
	copy->address = formula_copy(field->address);
	copy->length = formula_copy(field->length);
	copy->guards = NULL;
	for (unsigned i = 0; field->guards && i < field->guards->len; i++)
		field_add_guard(copy, formula_copy(field->guards->pdata[i]));
	copy->enumerators = enumerators_copy(field->enumerators);
	copy->path = g_memdup2(field->path, sizeof(*field->path));
	copy->label = g_strdup(field->label);
	copy->why = g_strdup(field->why);
	copy->task_word = g_strdup(field->task_word);
	return copy;
}

void field_free(struct field *field)
{
	g_free(field->name);
	g_clear_pointer(&field->number, formula_free);
	g_clear_pointer(&field->address, formula_free);
	g_clear_pointer(&field->length, formula_free);
	g_clear_pointer(&field->guards, g_ptr_array_unref);
	g_clear_pointer(&field->enumerators, g_array_unref);
	g_free(field->path);
	g_free(field->label);
	g_free(field->why);
	g_free(field->task_word);
	g_free(field);
}

void field_add_guard(struct field *field, struct formula *pointer)
{
	if (!field->guards)
		field->guards = g_ptr_array_new_with_free_func((GDestroyNotify)formula_free);
	g_ptr_array_add(field->guards, pointer);
}

struct site *site_new(void)
{
	struct site *site = g_new0(struct site, 1);

	site->names = g_ptr_array_new_with_free_func(g_free);
	site->saved = g_ptr_array_new_with_free_func((GDestroyNotify)formula_free);
	site->fields = g_ptr_array_new_with_free_func((GDestroyNotify)field_free);
	return site;
}

void site_free(struct site *site)
{
	g_free(site->module);
	g_free(site->symbol);
	g_free(site->system);
	g_free(site->event);
	g_free(site->function);
	g_free(site->description);
	g_clear_pointer(&site->caller, formula_free);
	g_ptr_array_unref(site->names);
	g_ptr_array_unref(site->fields);
	g_ptr_array_unref(site->saved);
	g_clear_pointer(&site->condition, formula_free);
	g_clear_pointer(&site->frame, formula_free);
	g_clear_pointer(&site->thread, formula_free);
	g_clear_pointer(&site->return_address, formula_free);
	g_free(site);
}

static const struct field *find_field(const struct site *site, const char *name, bool is_part)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if ((field->depth > 0) == is_part && strcmp(field->name, name) == 0)
			return field;
	}
	return NULL;
}

const struct field *site_find_field(const struct site *site, const char *name)
{
	return find_field(site, name, false);
}

const struct field *site_find_part(const struct site *site, const char *name)
{
	return find_field(site, name, true);
}

GPtrArray *site_formulas(const struct site *site)
{
	struct formula *own[] = {site->caller, site->condition, site->frame, site->thread,
				 site->return_address};
	GPtrArray *all = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		g_ptr_array_add(all, own[i]);
	g_ptr_array_extend(all, site->saved, NULL, NULL);
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		g_ptr_array_add(all, field->number);
		g_ptr_array_add(all, field->address);
		g_ptr_array_add(all, field->length);
		if (field->guards)
			g_ptr_array_extend(all, field->guards, NULL, NULL);
	}
	return all;
}

bool site_shows_members_of(const struct site *site, const char *name)
{
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (!field->is_hidden && g_str_has_prefix(field->name, name) &&
		    field->name[strlen(name)] == '.')
			return true;
	}
	return false;
}

unsigned site_intern(struct site *site, const char *name)
{
	unsigned index;

	if (g_ptr_array_find_with_equal_func(site->names, name, g_str_equal, &index))
		return index;
	g_ptr_array_add(site->names, g_strdup(name));
	return site->names->len - 1;
}

struct plan *plan_new(enum plan_kind kind)
{
	struct plan *plan = g_atomic_rc_box_new0(struct plan);

	plan->kind = kind;
	plan->file = -1;
	plan->sites = g_ptr_array_new_with_free_func((GDestroyNotify)site_free);
	plan->notes = g_ptr_array_new_with_free_func(g_free);
	plan->modules = g_ptr_array_new_with_free_func(g_free);
	return plan;
}

struct plan *plan_ref(struct plan *plan)
{
	return g_atomic_rc_box_acquire(plan);
}

static void plan_clear(struct plan *plan)
{
	owned_close(&plan->file);
	g_ptr_array_unref(plan->sites);
	g_free(plan->args);
	g_free(plan->stack_name);
	g_clear_pointer(&plan->start, plan_unref);
	g_strfreev(plan->match);
	g_free(plan->source);
	g_free(plan->warning);
	g_ptr_array_unref(plan->notes);
	g_ptr_array_unref(plan->modules);
}

void plan_unref(struct plan *plan)
{
	g_atomic_rc_box_release_full(plan, (GDestroyNotify)plan_clear);
}

const struct field *plan_find_field(const struct plan *plan, const char *name)
{
	const struct field *field = NULL;

	for (unsigned i = 0; !field && plan_has_own_site(plan, i); i++)
		field = site_find_field(plan->sites->pdata[i], name)
				?: site_find_part(plan->sites->pdata[i], name);
	return field;
}

bool plan_uses_fact(const struct plan *plan, enum hit_fact fact)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		g_autoptr(GPtrArray) formulas = site_formulas(plan->sites->pdata[i]);

		for (unsigned j = 0; j < formulas->len; j++)
			if (formula_uses_fact(formulas->pdata[j], fact))
				return true;
	}
	return false;
}

bool plan_has_role(const struct plan *plan, enum site_role role)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->role == role)
			return true;
	return false;
}

bool plan_pairs_calls(const struct plan *plan)
{
	return plan_has_role(plan, SITE_CALL_END);
}

bool plan_has_duration(const struct plan *plan)
{
	return plan->start || plan_has_role(plan, SITE_CALL_END) ||
	       plan_has_role(plan, SITE_CALL_WHOLE);
}

bool plan_has_idle_hits(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if (site_is_auxiliary(site->role) || site->condition || site->graph == GRAPH_CALLEE)
			return true;
	}
	return false;
}
