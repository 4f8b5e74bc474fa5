#include "resolver/target/target_kind.h"

bool check_only_entry(const struct resolver_options *options, const char *name, const char *kind,
		      const struct point *point, unsigned sites, GError **error)
{
	if (point->kind != POINT_ENTRY)
		return refuse(error, EOPNOTSUPP, "%s is a %s, which is one place; use its entry",
			      name, kind);
	return sites <= options->max_sites ||
	       refuse(error, ENOSPC,
		      "%s needs %u sites and the limit is %u; narrow the pattern, or mount with a "
		      "larger -o max_sites=",
		      name, sites, options->max_sites);
}
