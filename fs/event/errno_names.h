/* The names of errno values, in any letter case, with those that stay within the kernel. */
#pragma once

/* 0 if there is none of that name. */
int errno_named(const char *name);

/* NULL if it has none. */
const char *errno_name(int number);

/* "ENOENT, ENONET" as a new string, or NULL if no name is near. */
char *errno_names_near(const char *name);
