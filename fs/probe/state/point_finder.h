/* How a probe learns what the path in `since` leads to, which only the tree knows. */
#pragma once

#include "fs/system/scope.h"
#include "resolver/target/target.h"

struct found_point {
	char *path;   /* from the top of the mount, without links or a label */
	char *folder; /* the part of that which names the target */
	char *function;
	struct point point;
	struct scope *process; /* through whose folder in pid/ the file was named; or NULL */
};

/* These wait on files and parsers. They take no probe's lock, and do not go through the mount. */
struct point_finder {
	bool (*find)(void *data, const char *path, struct found_point *found, GError **error);

	/* What a folder leads to now. The file is -1 if there is none, as for the kernel. */
	int (*open_file)(void *data, const char *folder);
	struct target *(*open_target)(void *data, const char *folder, GError **error);
	void *data;
};
