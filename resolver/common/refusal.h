/*
 * A refusal is a GError whose code is an errno from the manual's table and whose message reads
 * "cause; remedy". It may quote hostile text: whoever shows it escapes it.
 */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define REFUSAL refusal_quark()
GQuark refusal_quark(void);

/* Always returns false, so that a function can end with `return refuse(...)`. */
bool refuse(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);
