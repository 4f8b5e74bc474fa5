#include "fs/tree/draft.h"

#include "fs/tree/writers.h"

#include <fcntl.h>

/* The buffers of stdio, dd and pipes are all multiples of this. */
#define SMALLEST_BUFFER 512

struct draft {
	struct node *file;
	struct probe *probe;
	enum setting setting;

	GMutex lock; /* for the rest; taken before the probe's `changing` */
	GString *text;
	bool is_pending; /* the text has yet to be applied */
	int revision;	 /* the file's, when this last changed it or began to wait */
	char *former;	 /* the value that the pieces so far have replaced, or NULL */
	int refusal;	 /* the errno of a piece, or 0 */
};

static void postpone(struct draft *draft)
{
	draft->is_pending = true;
	draft->revision = g_atomic_int_get(&draft->file->revision);
}

static bool is_overtaken(const struct draft *draft)
{
	return draft->revision != g_atomic_int_get(&draft->file->revision);
}

struct draft *draft_new(struct node *file, struct probe *probe, enum setting setting,
			int open_flags)
{
	struct draft *draft = g_new0(struct draft, 1);

	draft->file = file;
	draft->probe = probe;
	draft->setting = setting;
	g_mutex_init(&draft->lock);
	draft->text = g_string_new(NULL);
	if (open_flags & O_TRUNC)
		postpone(draft);
	else if (open_flags & O_APPEND)
		setting_show(probe, setting, draft->text);
	return draft;
}

void draft_free(struct draft *draft)
{
	g_mutex_clear(&draft->lock);
	g_string_free(draft->text, TRUE);
	g_free(draft->former);
	g_free(draft);
}

static char *current_value(struct probe *probe, enum setting setting)
{
	GString *value = g_string_new(NULL);

	setting_show(probe, setting, value);
	return g_string_free(value, FALSE);
}

/* These three need the probe's `changing`. */
static bool set(struct draft *draft, const char *text, GError **error)
{
	if (!setting_set(draft->probe, draft->setting, text, error))
		return false;
	draft->revision = g_atomic_int_add(&draft->file->revision, 1) + 1;
	return true;
}

static bool apply(struct draft *draft, GError **error)
{
	g_autofree char *before = current_value(draft->probe, draft->setting);
	bool was_overtaken = is_overtaken(draft);

	draft->is_pending = false;
	if (!draft->text->len && !*before) /* and the history stays */
		return true;
	if (!set(draft, draft->text->str, error))
		return false;
	if (!draft->former || was_overtaken) {
		g_free(draft->former);
		draft->former = g_steal_pointer(&before);
	}
	return true;
}

/* Always returns false. */
static bool take_back(struct draft *draft, GError **error)
{
	g_autofree char *former = g_steal_pointer(&draft->former);
	g_autoptr(GError) problem = NULL;

	draft->is_pending = false;
	draft->refusal = (*error)->code;
	if (former && !is_overtaken(draft) && !set(draft, former, &problem))
		g_prefix_error(error, "its earlier lines stay in force (%s); ", problem->message);
	return false;
}

static bool check_piece(const struct draft *draft, const char *bytes, size_t size, GError **error)
{
	size_t limit = draft->probe->tree->limits.setting;

	if (draft->text->len + size > limit)
		return refuse(
			error, E2BIG,
			"a setting is at most %zu bytes; shorten it, or mount with a larger -o "
			"max_setting=",
			limit);
	return !memchr(bytes, '\0', size) ||
	       refuse(error, EINVAL, "this holds a NUL byte; write plain text, not UTF-16");
}

bool draft_write(struct draft *draft, const char *bytes, size_t size, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&draft->lock);

	if (draft->refusal)
		return refuse(error, draft->refusal, "%s", "");

	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&draft->probe->changing);
	if (!check_piece(draft, bytes, size, error))
		return take_back(draft, error);
	g_string_append_len(draft->text, bytes, (gssize)size);
	if (size && size % SMALLEST_BUFFER == 0 && bytes[size - 1] != '\n') {
		postpone(draft);
		return true;
	}
	return apply(draft, error) || take_back(draft, error);
}

bool draft_truncate(struct draft *draft, off_t size, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&draft->lock);
	g_autofree char *value = current_value(draft->probe, draft->setting);

	/* Copiers cut a file to the length that they have written. */
	if (size)
		return (size_t)size == (draft->text->len ?: strlen(value)) ||
		       refuse(error, EINVAL,
			      "a setting cannot be cut or padded; write it anew, or truncate it to "
			      "0 for the default");
	g_string_truncate(draft->text, 0);
	g_clear_pointer(&draft->former, g_free);
	draft->refusal = 0;
	postpone(draft);
	return true;
}

/* As in any file, what somebody else has written since counts for more than a truncation. */
static bool settle(struct draft *draft, GError **error)
{
	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&draft->probe->changing);

	draft->is_pending = false;
	return (!draft->text->len && is_overtaken(draft)) || apply(draft, error) ||
	       take_back(draft, error);
}

/*
 * The kernel tells of the last close only after `close` has returned, which is too late for the
 * next command. So the daemon looks for itself whether this was the last.
 */
bool draft_flush(struct draft *draft, pid_t opener, pid_t closer, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&draft->lock);

	if (draft->is_pending)
		return writers_remain(draft->file, opener, closer) || settle(draft, error);

	/* Each `echo 1 >&3` is a whole value, and ends in a close. */
	if (setting_is_one_line(draft->setting)) {
		g_string_truncate(draft->text, 0);
		g_clear_pointer(&draft->former, g_free);
		draft->refusal = 0;
	}
	return true;
}

bool draft_finish(struct draft *draft, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&draft->lock);

	return !draft->is_pending || settle(draft, error);
}

DEFINE_OWNED(draft, draft_free)

bool draft_truncate_unopened(struct node *file, struct probe *probe, enum setting setting,
			     off_t size, GError **error)
{
	owned(draft) draft = draft_new(file, probe, setting, 0);

	return draft_truncate(draft, size, error) && draft_finish(draft, error);
}
