/*
 * A refusal should name a remedy. For a function that the kernel forbids, that is a function which
 * it calls or, failing that, one with a similar name.
 */
#include "resolver/site/alternatives.h"

#include "resolver/common/nearest.h"
#include "resolver/site/copy/outer_function.h"

#include <string.h>

#define MOST_ALTERNATIVES 64

/* The kernel's entry code cannot be probed, but soon hands over to functions that can. */
static void add_callees(const struct copy *copy, unsigned depth, GPtrArray *names)
{
	owned(outer_function) outer = NULL;
	const struct flow *flow = outer_function_of(copy, &outer)->flow;

	for (int i = 0; flow && i < flow->count && names->len < MOST_ALTERNATIVES; i++) {
		const struct symbol *callee =
			symbols_at(copy->image->symbols, flow->insns[i].target);

		/* A direct call on ppc64le goes to the local entry. */
		if (!callee || callee->kind == SYMBOL_FRAGMENT ||
		    flow->insns[i].target - callee->address >
			    copy->image->arch->code->unnamed_kernel_entry)
			continue;
		if (!callee->obstacle && !g_ptr_array_find(names, callee->name, NULL))
			g_ptr_array_add(names, (char *)callee->name);
		else if (callee->obstacle && depth)
			add_callees(&(struct copy){copy->image, callee->name, callee->address,
						   .symbol = *callee},
				    depth - 1, names);
	}
}

/* Those that have the name's last word come first: they are likely to do the same work. */
static int compare_relevance(const void *first, const void *second, void *word)
{
	const char *a = *(char *const *)first;
	const char *b = *(char *const *)second;

	return !strstr(a, word) - !strstr(b, word) ?: (int)strlen(a) - (int)strlen(b);
}

char *copy_alternatives(const struct copy *copy)
{
	const struct symbols *symbols = copy->image->symbols;
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (copy->symbol.obstacle == OBSTACLE_INIT)
		return g_strdup("it will not run again, so probe something else");
	add_callees(copy, 1, names);
	if (names->len) {
		const char *word = strrchr(copy->function, '_') ?: copy->function;

		g_ptr_array_sort_with_data(names, compare_relevance, (char *)word);
		g_ptr_array_set_size(names, (int)MIN(names->len, NEAREST_COUNT));
		g_ptr_array_add(names, NULL);

		g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
		return g_strdup_printf("probe a function that it leads to, such as %s", list);
	}

	/* Without code to read, those that share its last words are the best guess. */
	const char *stem = strchr(copy->function + strspn(copy->function, "_"), '_');
	struct nearest nearest;

	nearest_begin(&nearest, stem && strlen(stem) > 6 ? stem + 1 : copy->function);
	for (size_t i = 0; i < symbols->functions->len; i++)
		if (!symbols_get(symbols, i)->obstacle &&
		    strcmp(symbols_get(symbols, i)->name, copy->function) != 0)
			nearest_offer(&nearest, symbols_get(symbols, i)->name);

	g_autofree char *list = nearest_end(&nearest);
	return g_strdup_printf("probe a caller or a callee%s%s", list ? ", such as " : "",
			       list ?: "");
}
