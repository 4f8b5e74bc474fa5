/* Which of the kernel's modules are loaded. */
#pragma once

#include <stdint.h>

/* A number that is new each time the module is loaded; 0 if it is not. */
uint64_t module_loading(const char *name);

/* A row "NAME SIZE ADDRESS LOADING" for each. A rebuilt module often keeps the first three. */
char *module_rows(void);
