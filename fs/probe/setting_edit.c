#include "fs/probe/setting_edit.h"

#include "fs/probe/state/internal.h"
#include "fs/system/work.h"

#include <fcntl.h>

/* The buffers of stdio, dd and pipes are all multiples of this. */
#define SMALLEST_BUFFER 512

struct setting_edit {
	struct probe *probe;
	enum setting setting;
	GString *text;
	bool is_pending;   /* the text has yet to be applied */
	unsigned revision; /* the setting's, when this last changed it or began to wait */
	char *former;	   /* the value that the pieces so far have replaced, or NULL */
	int refusal;	   /* the errno of a piece, or 0 */
	GBytes *missing;   /* a piece that was interrupted, and must be the next; or NULL */
};

static void postpone(struct setting_edit *edit)
{
	edit->is_pending = true;
	edit->revision = edit->probe->revisions[edit->setting];
}

static bool is_overtaken(const struct setting_edit *edit)
{
	return edit->revision != edit->probe->revisions[edit->setting];
}

static void start_over(struct setting_edit *edit)
{
	g_string_truncate(edit->text, 0);
	g_clear_pointer(&edit->former, g_free);
	g_clear_pointer(&edit->missing, g_bytes_unref);
	edit->refusal = 0;
}

struct setting_edit *setting_edit_new(struct probe *probe, enum setting setting, int open_flags)
{
	struct setting_edit *edit = g_new0(struct setting_edit, 1);

	edit->probe = probe;
	edit->setting = setting;
	edit->text = g_string_new(NULL);
	if (open_flags & O_TRUNC)
		postpone(edit);
	else if (open_flags & O_APPEND)
		setting_show(probe, setting, edit->text);
	return edit;
}

void setting_edit_free(struct setting_edit *edit)
{
	start_over(edit);
	g_string_free(edit->text, TRUE);
	g_free(edit);
}
DEFINE_OWNED(setting_edit, setting_edit_free)

static char *current_value(const struct setting_edit *edit)
{
	GString *value = g_string_new(NULL);

	setting_show(edit->probe, edit->setting, value);
	return g_string_free(value, FALSE);
}

/* These three need the probe's `changing`. */
static bool set(struct setting_edit *edit, const char *text, GError **error)
{
	if (!setting_set(edit->probe, edit->setting, text, error))
		return false;
	edit->revision = ++edit->probe->revisions[edit->setting];
	return true;
}

static bool apply(struct setting_edit *edit, GError **error)
{
	g_autofree char *before = current_value(edit);
	bool was_overtaken = is_overtaken(edit);

	edit->is_pending = false;
	if (!edit->text->len && !*before && edit->setting != SETTING_TOP)
		return true; /* and the history stays */
	if (!set(edit, edit->text->str, error))
		return false;
	if (edit->setting != SETTING_TOP && (!edit->former || was_overtaken)) {
		g_free(edit->former);
		edit->former = g_steal_pointer(&before);
	}
	return true;
}

/* Always returns false. */
static bool take_back(struct setting_edit *edit, GError **error)
{
	g_autofree char *former = g_steal_pointer(&edit->former);
	g_autoptr(GError) problem = NULL;

	edit->is_pending = false;
	edit->refusal = (*error)->code;

	struct work *work = work_switch(NULL); /* this is not to be interrupted */
	if (former && !is_overtaken(edit) && !set(edit, former, &problem))
		g_prefix_error(error, "its earlier lines stay in force (%s); ", problem->message);
	work_switch(work);
	return false;
}

static bool check_piece(const struct setting_edit *edit, const char *bytes, size_t size,
			GError **error)
{
	size_t limit = edit->probe->set->limits.setting;
	g_autoptr(GBytes) piece = g_bytes_new_static(bytes, size);

	if (edit->missing && !g_bytes_equal(edit->missing, piece))
		return refuse(error, EINVAL,
			      "the write before this was interrupted, so a part is missing; write "
			      "the setting anew");
	if (edit->text->len + size > limit)
		return refuse(
			error, E2BIG,
			"a setting is at most %zu bytes; shorten it, or mount with a larger -o "
			"max_setting=",
			limit);
	return !memchr(bytes, '\0', size) ||
	       refuse(error, EINVAL, "this holds a NUL byte; write plain text, not UTF-16");
}

static bool add_piece(struct setting_edit *edit, const char *bytes, size_t size, GError **error)
{
	if (!check_piece(edit, bytes, size, error))
		return false;
	g_clear_pointer(&edit->missing, g_bytes_unref);
	g_string_append_len(edit->text, bytes, (gssize)size);
	if (!size || size % SMALLEST_BUFFER || bytes[size - 1] == '\n')
		return apply(edit, error);
	postpone(edit);
	return work_commit(error);
}

bool setting_edit_write(struct setting_edit *edit, const char *bytes, size_t size, GError **error)
{
	if (edit->refusal)
		return refuse(error, edit->refusal, "%s", "");

	HOLD_CHANGING(edit->probe);
	size_t length = edit->text->len;

	if (add_piece(edit, bytes, size, error))
		return true;
	take_back(edit, error);
	if (work_conclude())
		return false;

	/* Many programs repeat a write that has failed with EINTR. */
	edit->refusal = 0;
	g_string_truncate(edit->text, length);
	if (!edit->missing && !setting_is_one_line(edit->setting))
		edit->missing = g_bytes_new(bytes, size);
	return false;
}

bool setting_edit_truncate(struct setting_edit *edit, off_t size, GError **error)
{
	g_autofree char *value = current_value(edit);

	/* Copiers cut a file to the length that they have written. */
	if (size)
		return (size_t)size == (edit->text->len ?: strlen(value)) ||
		       refuse(error, EINVAL,
			      "a setting cannot be cut or padded; write it anew, or truncate it to "
			      "0 for the default");
	start_over(edit);
	postpone(edit);
	return true;
}

bool setting_edit_is_pending(const struct setting_edit *edit)
{
	return edit->is_pending;
}

/* Each `echo 1 >&3` is a whole value, and ends in a close. */
void setting_edit_note_close(struct setting_edit *edit)
{
	if (setting_is_one_line(edit->setting))
		start_over(edit);
}

/* As in any file, what somebody else has written since counts for more than a truncation. */
bool setting_edit_finish(struct setting_edit *edit, GError **error)
{
	if (!edit->is_pending)
		return true;

	HOLD_CHANGING(edit->probe);
	edit->is_pending = false;
	return (!edit->text->len && is_overtaken(edit)) || apply(edit, error) ||
	       take_back(edit, error);
}

bool setting_truncate(struct probe *probe, enum setting setting, off_t size, GError **error)
{
	owned(setting_edit) edit = setting_edit_new(probe, setting, 0);

	return setting_edit_truncate(edit, size, error) && setting_edit_finish(edit, error);
}
