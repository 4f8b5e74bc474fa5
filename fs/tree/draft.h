/*
 * What has been written to a setting through one open file.
 *
 * A shell reports a failed write and never a failed close, so each write applies the whole text so
 * far. Two things wait for the last close, as more may follow: a truncation, and a piece that a
 * full buffer has cut off.
 */
#pragma once

#include "fs/probe/settings.h"

struct draft;

/* Starts from the current value with O_APPEND, and is truncated with O_TRUNC. Borrows both. */
struct draft *draft_new(struct node *file, struct probe *probe, enum setting setting,
			int open_flags);
void draft_free(struct draft *draft);

/* A refusal takes back the earlier pieces, and the later ones fail without a message. */
bool draft_write(struct draft *draft, const char *bytes, size_t size, GError **error);

bool draft_truncate(struct draft *draft, off_t size, GError **error);

/* `closer` has closed a descriptor of the file that `opener` opened. There may be others. */
bool draft_flush(struct draft *draft, pid_t opener, pid_t closer, GError **error);

/* There are no others. */
bool draft_finish(struct draft *draft, GError **error);

/* Truncates a setting that is not open. */
bool draft_truncate_unopened(struct node *file, struct probe *probe, enum setting setting,
			     off_t size, GError **error);
