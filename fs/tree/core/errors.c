#include "fs/tree/core/errors.h"

#include "fs/system/work.h"
#include "fs/tree/core/terminal.h"
#include "resolver/common/name.h"

#define LINES_KEPT 200
#define LONGEST_MESSAGE 2000

#define NAMED(code) [code] = #code
static const char *const errno_names[] = {
	NAMED(EPERM),	NAMED(ENOENT),	NAMED(ESRCH),	   NAMED(EIO),	  NAMED(E2BIG),
	NAMED(ENOEXEC), NAMED(EAGAIN),	NAMED(ENOMEM),	   NAMED(EACCES), NAMED(EBUSY),
	NAMED(EEXIST),	NAMED(ENODEV),	NAMED(EINVAL),	   NAMED(EMFILE), NAMED(ENOSPC),
	NAMED(ERANGE),	NAMED(ELOOP),	NAMED(ENODATA),	   NAMED(EILSEQ), NAMED(ESTALE),
	NAMED(EROFS),	NAMED(EDEADLK), NAMED(EOPNOTSUPP),
};

static void remember(struct tree *tree, const char *line, bool once)
{
	HOLD(tree);

	if (once && g_queue_find_custom(&tree->errors, line, (GCompareFunc)strcmp))
		return;
	g_queue_push_tail(&tree->errors, g_strdup(line));
	if (tree->errors.length > LINES_KEPT)
		g_free(g_queue_pop_head(&tree->errors));
}

int errors_report(const struct node *node, const char *name, const GError *error, pid_t caller,
		  enum audience audience)
{
	if (!work_conclude())
		return EINTR;

	/* Only these are passed on: some others have a meaning of their own to FUSE. */
	bool is_known = error->domain == REFUSAL && error->code > 0 &&
			(size_t)error->code < G_N_ELEMENTS(errno_names) && errno_names[error->code];
	int code = is_known ? error->code : EIO;
	g_autofree char *path = node_path(node, name);
	g_autofree char *raw = g_strdup_printf("%s: %s: %.*s", path, errno_names[code],
					       LONGEST_MESSAGE, error->message);
	g_autofree char *safe = printable_copy(raw);
	g_autofree char *line = g_strconcat(safe, "\n", NULL);

	remember(node->tree, line, audience == AUDIENCE_LOG);
	if (audience == AUDIENCE_CALLER)
		terminal_say(node->tree, caller, raw);
	return code;
}

static bool is_news(struct tree *tree, pid_t caller, const char *notice)
{
	HOLD(tree);

	if (g_hash_table_size(tree->told) > LINES_KEPT)
		g_hash_table_remove_all(tree->told);
	return g_hash_table_add(tree->told,
				g_strdup_printf("%d %.*s", caller, LONGEST_MESSAGE, notice));
}

void errors_tell(const struct node *node, const char *notice, pid_t caller, bool once)
{
	if (!notice || (once && !is_news(node->tree, caller, notice)))
		return;

	g_autofree char *path = node_path(node, NULL);
	g_autofree char *text = g_strdup_printf("%s: %.*s", path, LONGEST_MESSAGE, notice);

	terminal_say(node->tree, caller, text);
}

static bool errors_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	HOLD(node->tree);

	for (const GList *line = node->tree->errors.head; line; line = line->next)
		g_string_append(text, line->data);
	return true;
}

const struct node_kind errors_kind = {.mode = READ_ONLY_MODE, .text = errors_text};
