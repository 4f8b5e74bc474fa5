/*
 * What has been written to a setting through one open file.
 *
 * A shell reports a failed write and never a failed close, so each write applies the whole text so
 * far. Two things are left pending until the last close, as more may follow: a truncation, and a
 * piece that a full buffer has cut off. The caller lets one thread use an edit at a time.
 */
#pragma once

#include "fs/probe/settings.h"

#include <sys/types.h>

struct setting_edit;

/* Starts from the current value with O_APPEND, and is truncated with O_TRUNC. Borrows the probe. */
struct setting_edit *setting_edit_new(struct probe *probe, enum setting setting, int open_flags);
void setting_edit_free(struct setting_edit *edit);

/* A refusal takes back the earlier pieces, and the later ones fail without a message. */
bool setting_edit_write(struct setting_edit *edit, const char *bytes, size_t size, GError **error);

bool setting_edit_truncate(struct setting_edit *edit, off_t size, GError **error);

bool setting_edit_is_pending(const struct setting_edit *edit);

/* A descriptor has been closed while nothing was pending. There may be others. */
void setting_edit_note_close(struct setting_edit *edit);

/* Applies what is pending, if anything. */
bool setting_edit_finish(struct setting_edit *edit, GError **error);

/* Truncates a setting that is not open. */
bool setting_truncate(struct probe *probe, enum setting setting, off_t size, GError **error);
