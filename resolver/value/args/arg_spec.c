#include "resolver/value/args/arg_spec.h"

#include <string.h>

const char *task_fact_name(enum hit_fact fact)
{
	static const char *const names[] = {
		[HIT_FACT_PID] = "pid", [HIT_FACT_PPID] = "ppid",     [HIT_FACT_UID] = "uid",
		[HIT_FACT_GID] = "gid", [HIT_FACT_CGROUP] = "cgroup", [HIT_FACT_TASK] = "task",
	};

	return names[fact];
}

bool task_fact_find(const char *name, enum hit_fact *fact)
{
	for (enum hit_fact each = HIT_FACT_PID; name && each <= HIT_FACT_TASK; each++) {
		if (g_ascii_strcasecmp(name, task_fact_name(each)) == 0) {
			*fact = each;
			return true;
		}
	}
	return false;
}

static void accessor_clear(struct accessor *accessor)
{
	g_free(accessor->member);
	g_clear_pointer(&accessor->index, arg_spec_free);
}

struct arg_spec *arg_spec_new(void)
{
	struct arg_spec *spec = g_new0(struct arg_spec, 1);

	spec->whole = spec;
	spec->accessors = g_array_new(FALSE, FALSE, sizeof(struct accessor));
	g_array_set_clear_func(spec->accessors, (GDestroyNotify)accessor_clear);
	return spec;
}

void arg_spec_free(struct arg_spec *spec)
{
	g_free(spec->text);
	g_free(spec->name);
	g_free(spec->base);
	g_free(spec->after_out);
	g_array_unref(spec->accessors);
	g_clear_pointer(&spec->left, arg_spec_free);
	g_clear_pointer(&spec->right, arg_spec_free);
	g_clear_pointer(&spec->type, type_name_free);
	g_free(spec->cast.name);
	g_clear_pointer(&spec->cast.length, arg_spec_free);
	g_clear_error(&spec->problem);
	g_free(spec);
}

static void add_nodes(GPtrArray *nodes, const struct arg_spec *spec)
{
	if (!spec)
		return;
	g_ptr_array_add(nodes, (void *)spec);
	add_nodes(nodes, spec->left);
	add_nodes(nodes, spec->right);
	for (unsigned i = 0; i < spec->accessors->len; i++)
		add_nodes(nodes, accessor_at(spec, i)->index);
	add_nodes(nodes, spec->cast.length);
}

GPtrArray *arg_spec_nodes(const struct arg_spec *spec)
{
	GPtrArray *nodes = g_ptr_array_new();

	add_nodes(nodes, spec);
	return nodes;
}

bool arg_spec_any(const struct arg_spec *spec, bool (*holds)(const struct arg_spec *node))
{
	g_autoptr(GPtrArray) nodes = arg_spec_nodes(spec);

	for (unsigned i = 0; i < nodes->len; i++)
		if (holds(nodes->pdata[i]))
			return true;
	return false;
}

void arg_spec_failed(struct arg_spec *spec, GError *problem)
{
	if (spec->problem)
		g_error_free(problem);
	else
		spec->problem = problem;
}

bool arg_spec_needs_type(const struct arg_spec *spec)
{
	return spec->left || (spec->accessors->len && accessor_at(spec, 0)->kind < ACCESS_LOAD);
}

bool arg_spec_ends_in_load(const struct arg_spec *spec)
{
	return spec->accessors->len &&
	       accessor_at(spec, spec->accessors->len - 1)->kind >= ACCESS_LOAD;
}

bool arg_spec_names_memory(const struct arg_spec *spec)
{
	return cast_reads_memory(&spec->cast) &&
	       (arg_spec_ends_in_load(spec) || spec->kind == BASE_SYMBOL ||
		spec->kind == BASE_ADDRESS || spec->kind == BASE_FILE_OFFSET);
}

bool arg_spec_is_result(const struct arg_spec *spec)
{
	return spec->kind == BASE_RETVAL ||
	       (spec->kind == BASE_VARIABLE && strcmp(spec->base, "ret") == 0);
}

bool arg_spec_mentions_result(const struct arg_spec *spec)
{
	return arg_spec_any(spec, arg_spec_is_result);
}

const struct arg_spec *arg_spec_uncast(const struct arg_spec *spec)
{
	while (spec->kind == BASE_CAST && !spec->accessors->len)
		spec = spec->left;
	return spec;
}
