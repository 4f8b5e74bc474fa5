/*
 * A buffer can hold NULs, and so can a glob, but fnmatch stops at one. So in both it is replaced by
 * a control character that the glob does not mention.
 */
#pragma once

#include "fs/event/print.h"

#include <stdbool.h>

/* What fnmatch is given for each byte of the text. All others stand for themselves. */
struct stand_ins {
	char for_nul;
	char for_itself; /* for a `for_nul` in the text, which a glob's NUL must not match */
};

/* A new string. */
char *glob_for_fnmatch(struct text glob, struct stand_ins *stand_ins);

/* The glob has a NUL after its end. */
bool glob_matches(struct text glob, struct text text);
