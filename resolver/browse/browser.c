#include "resolver/browse/browser.h"

#include "resolver/site/copies.h"

struct browser *browser_new(GPtrArray *images)
{
	struct browser *browser = g_new0(struct browser, 1);

	browser->images = images;
	browser->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return browser;
}

void browser_free(struct browser *browser)
{
	g_clear_pointer(&browser->scan, call_scan_free);
	g_clear_pointer(&browser->imports, g_hash_table_unref);
	g_hash_table_unref(browser->definitions);
	g_free(browser);
}

GArray *browser_copies(const struct browser *browser, const char *name, GError **error)
{
	bool is_complete;
	g_autoptr(GArray) copies = copies_find(browser->images, name, &is_complete, error);

	if (!copies || is_complete)
		return g_steal_pointer(&copies);
	refuse(error, ENOSPC,
	       "it matches more than %u functions; use a longer pattern, or mount with a larger -o "
	       "max_sites=",
	       copies_get(copies, 0)->image->options->max_sites);
	return NULL;
}
