/* Turns the errno of a failed system call into a refusal that says what to do. */
#pragma once

#include "resolver/common/refusal.h"

/* The message is "cannot ", the action that `format` names, the cause and a remedy. */
bool refuse_from_kernel(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);
