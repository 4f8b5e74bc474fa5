/* What is costly to read and worth keeping while the copies of one name are gone through. */
#pragma once

#include "resolver/site/code/linkage.h"
#include "resolver/site/copy/outer_function.h"

/* It starts as all zeros. */
struct code_cache {
	struct outer_function *outer; /* the latest; see outer_function_of */
	struct linkage *linkage;
};

void code_cache_clear(struct code_cache *cache);

/* Read on first use. All the copies of a name that are in a program are in the same one. */
struct linkage *code_cache_linkage(struct code_cache *cache, struct image *image);
