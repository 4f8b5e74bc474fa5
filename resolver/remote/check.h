/*
 * A parser reads other people's files, so its answer is as hostile as they are. Only what passes
 * these checks may size a buffer, serve as an index, or reach tracefs, an event or a terminal.
 */
#pragma once

#include "resolver/remote/message.h"

struct target;

/* Whether the reply is a refusal, or else just what the request asks for and fit for use. */
bool reply_is_sound(const struct reply *reply, const struct request *request,
		    const struct target *target);
