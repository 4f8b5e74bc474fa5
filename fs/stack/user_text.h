/* Names a program's frames. */
#pragma once

#include "fs/stack/stack.h"

/* Replaces the text. The tasks are as they were at the hit. */
void user_text_write(GString *text, const struct plan *plan, struct tasks *tasks,
		     const struct call_chain *chain);
