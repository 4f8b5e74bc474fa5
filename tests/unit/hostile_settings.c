#include "tests/unit/hostile_settings.h"

#include "fs/probe/plans/revise.h"
#include "fs/tree/core/dir_cache.h"
#include "fs/tree/point_path.h"
#include "fs/tree/targets/function.h"

/* An accepted text reads back as one that means the same. */
static void revise(struct settings *settings, const struct own_point *own, enum setting setting,
		   const char *text)
{
	struct settings draft = settings_copy(settings);
	g_autoptr(GError) error = NULL;

	if (!settings_revise(&draft, own, setting, text, &error)) {
		g_assert_true(error && error->domain == REFUSAL);
		settings_clear(&draft);
		return;
	}
	settings_clear(settings);
	*settings = draft;
	g_assert_cmpuint(g_strv_length(draft.plan->match), ==,
			 g_strv_length(draft.plan->start->match));
	if (setting != SETTING_MATCH)
		return;

	g_autofree char *shown = g_strdup(settings->match);
	g_autofree char *hidden = g_strdup(settings->hidden);
	g_assert_true(settings_revise(settings, own, setting, shown, &error));
	g_assert_cmpstr(settings->match, ==, shown);
	g_assert_cmpstr(settings->hidden, ==, hidden);
}

void feed_span_settings(struct target *program, const char *text)
{
	static const enum setting order[] = {SETTING_MATCH, SETTING_ARGS, SETTING_FILTER,
					     SETTING_BY, SETTING_VALUE};
	static const struct point entry;
	static struct settings span;
	struct own_point own = {program, "sample_add", &entry, 64};
	g_auto(GStrv) texts = g_strsplit(text, ";", G_N_ELEMENTS(order));

	if (!span.plan) {
		span = settings_default(target_plan(program, own.function, &entry, NULL, NULL),
					NULL);
		span.start = span_start_new();
		span.start->target = target_ref(program);
		span.start->found.function = g_strdup(own.function);
		revise(&span, &own, SETTING_SINCE, "own/sample_add/entry");
	}

	struct settings settings = settings_copy(&span);
	for (unsigned i = 0; texts[i]; i++)
		revise(&settings, &own, order[i], texts[i]);
	settings_clear(&settings);
}

static struct target *own_program;

static struct target *own_target(G_GNUC_UNUSED struct node *node, G_GNUC_UNUSED GError **error)
{
	return target_ref(own_program);
}

static char *own_readlink(G_GNUC_UNUSED struct node *node, G_GNUC_UNUSED GError **error)
{
	return g_strdup("../own/sample_add");
}

static const struct node_kind own_kind = {
	.mode = FOLDER_MODE, .lookup = functions_lookup, .target = own_target};
static const struct node_kind link_kind = {.mode = LINK_MODE, .readlink = own_readlink};
static const struct node_kind links_kind = {
	.mode = FOLDER_MODE, .children = (const struct child[]){{"1", &link_kind, 0, false}, {0}}};
static const struct node_kind top_kind = {
	.mode = FOLDER_MODE,
	.children = (const struct child[]){
		{"own", &own_kind, 0, false}, {"links", &links_kind, 0, false}, {0}}};

/* The path as it reads back, or NULL. */
static char *find_path(struct tree *tree, const char *path)
{
	struct point_finder finder = point_path_finder(tree);
	owned(span_start) start = span_start_new();
	g_autoptr(GError) error = NULL;
	bool is_found = finder.find(finder.data, path, &start->found, &error);

	g_assert_true(is_found ? !error : error && error->domain == REFUSAL);
	g_assert_cmpuint(tree->nodes.length, ==, 0);
	return is_found ? g_strdup(start->found.path) : NULL;
}

void feed_point_path(struct target *program, const char *text)
{
	struct tree tree = {
		.mount_point = "/mount", .lock = LOCK_INITIALIZER, .dir_cache = dir_cache_new()};
	g_autofree char *path = g_strconcat("/mount/", text, NULL);

	own_program = program;
	tree.root = node_new_root(&tree, &top_kind);

	g_autofree char *found = find_path(&tree, path);
	g_autofree char *again = found ? find_path(&tree, found) : NULL;
	g_assert_cmpstr(again, ==, found);
	node_free_all(&tree);
	dir_cache_free(tree.dir_cache);
}
