/* The lifetime of what a code_cache keeps. */
#include "resolver/site/copy/code_cache.h"

void code_cache_clear(struct code_cache *cache)
{
	g_clear_pointer(&cache->outer, outer_function_free);
	g_clear_pointer(&cache->linkage, linkage_free);
}

struct linkage *code_cache_linkage(struct code_cache *cache, struct image *image)
{
	if (!cache->linkage)
		cache->linkage = linkage_new(image);
	return cache->linkage;
}
