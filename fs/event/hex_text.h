/* The text of `:bytes`: two hex digits for each byte, with spaces between, as in `de ad be ef`. */
#pragma once

#include "fs/event/print.h"

#include <glib.h>

#define HEX_TEXT_PER_BYTE 3

char *print_hex_bytes(char *out, struct text bytes);

/* Takes either case, and any white space between bytes or none. NULL if it is not such text. */
GString *hex_bytes_parse(struct text text);
