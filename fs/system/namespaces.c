#include "fs/system/namespaces.h"

#include "fs/system/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define NANOSECONDS 1000000000

bool namespace_hides_host_ids(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) == 0 &&
	       namespace.st_ino != INITIAL_PID_NAMESPACE;
}

/* "monotonic SECONDS NANOSECONDS", of which only the seconds are ever negative. */
int64_t namespace_clock_offset(void)
{
	g_autofree char *text = process_read(getpid(), "timens_offsets");
	char *line = text ? strstr(text, "monotonic") : NULL;

	if (!line)
		return 0;

	int64_t seconds = strtoll(line + strlen("monotonic"), &line, 10);
	return seconds * NANOSECONDS + strtoll(line, NULL, 10);
}

bool namespace_check_proc(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	return (self && strtol(self, NULL, 10) == getpid()) ||
	       refuse(error, EOPNOTSUPP,
		      "/proc does not show this pid namespace; mount it afresh, as "
		      "unshare --mount-proc does");
}
