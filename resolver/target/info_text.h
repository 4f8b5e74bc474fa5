/* The layout of `info`: a label, then text that wraps under itself within 80 columns. */
#pragma once

#include <glib.h>

/* The text may be hostile. */
void info_text_row(GString *info, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);
